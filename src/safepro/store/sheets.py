"""Reads the tables that users write (CSV, TSV, xlsx), with the same result however they were saved."""

import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from safepro.utils.errors import SafeproError
from safepro.utils.text import problem_list, read_bytes, read_text

MAX_ROWS = 100_000
MAX_TITLE_ROWS = 30
SEPARATORS = ",;\t|"

SheetCells = list[list[str]]


@dataclass(frozen=True)
class SheetRow:
    number: int  # the row number that a spreadsheet program shows
    cells: dict[str, str]


def column_name(header: str) -> str:
    """Normalise a header, so that `Unsafe Criteria ` and `unsafe-criteria` both become `unsafe_criteria`."""
    return re.sub(r"[\W_]+", "_", header.casefold()).strip("_")


def read_sheet(path: Path, required: Collection[str]) -> list[SheetRow]:
    """Return the rows under the first header row that has all the required columns."""
    is_workbook = read_bytes(path).startswith(b"PK\x03\x04")
    lacking = set(required)
    found = []
    with_each_separator = (_split(path, separator, strict=False) for separator in SEPARATORS)
    for number, grid in enumerate(_sheets_of_workbook(path) if is_workbook else with_each_separator):
        for position, cells in enumerate(grid[:MAX_TITLE_ROWS]):
            absent = set(required) - set(map(column_name, cells))
            if not absent and not is_workbook:
                return _rows_under(position, _split(path, SEPARATORS[number], strict=True), path)
            if not absent:
                found.append(_rows_under(position, grid, path))
                break
            lacking = min(lacking, absent, key=len)
    if not found:
        raise SafeproError(
            f"{path} has no column named {' or '.join(sorted(lacking))}. "
            f"It needs a header row with: {', '.join(required)}."
        )
    if len(found) > 1:
        raise SafeproError(
            f"{path} has {len(found)} sheets with these columns. Put all the rows on one sheet."
        )
    return found[0]


def _rows_under(position: int, grid: SheetCells, path: Path) -> list[SheetRow]:
    if len(grid) > MAX_ROWS:
        raise SafeproError(f"{path} has more than {MAX_ROWS:,} rows, which is the limit. Split it.")
    names = [column_name(header) for header in grid[position]]
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise SafeproError(f"{path}, row {position + 1}: two columns are named {repeated[0]}. Rename one.")
    rows, problems = [], []
    for number, cells in enumerate(grid[position + 1 :], start=position + 2):
        values = [cell.strip() for cell in cells]
        if any(values[len(names) :]):
            problems.append(
                f"row {number}: there are more cells than headers. Put quotes around text with separators."
            )
        if any(values) and list(map(column_name, values[: len(names)])) != names:
            padded = values + [""] * len(names)
            rows.append(
                SheetRow(number, {name: value for name, value in zip(names, padded, strict=False) if name})
            )
    if problems:
        raise problem_list(f"{path} has to be corrected:", problems)
    return rows


def _split(path: Path, separator: str, *, strict: bool) -> SheetCells:
    """Split a text file into cells. Without `strict`, an unclosed quote takes in all the later rows."""
    text = read_text(path)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    grid: SheetCells = []
    try:
        for cells in islice(
            csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict),
            MAX_ROWS + 1,
        ):
            grid.append(cells)
    except csv.Error as error:
        raise SafeproError(
            f"{path}, row {len(grid) + 1}: a quotation mark is unmatched ({error}). "
            "Put the cell in quotes, and double each quotation mark inside it."
        ) from error
    return grid


def _sheets_of_workbook(path: Path) -> list[SheetCells]:
    import openpyxl

    try:
        workbook = openpyxl.load_workbook(io.BytesIO(read_bytes(path)), read_only=True, data_only=True)
        grids = []
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # some programs store the wrong size for a sheet
            rows = zip(range(MAX_ROWS + 1), sheet.iter_rows(), strict=False)
            grids.append([[_as_text(cell.value, cell.number_format) for cell in row] for _, row in rows])
    except Exception as error:  # openpyxl lets any error of its parsers through
        raise SafeproError(
            f"{path} is not a workbook that can be read. Save it again as xlsx or CSV."
        ) from error
    return grids


def _as_text(value: object, number_format: str | None) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if (
        isinstance(value, int) and number_format and set(number_format) == {"0"}
    ):  # the cell may hold 7 and show 007
        value = str(value).zfill(len(number_format))
    return "" if value is None else re.sub(r"(_x000D_|\r)\n?", "\n", str(value))

"""Writes a row as `A7: Rent | 1,200 | E7: due`. Only the first cell, and one after a gap, has an address."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import groupby
from typing import NamedTuple

from safepro.documents.markings import Labels, join, note, within_cell
from safepro.documents.reading import Reading, Unreadable, one_line

NO_RESULT = "formulas that could not be calculated"  # starts the reason for that unread part

_ADDRESS = re.compile(r"([A-Z]{1,3})(\d+): ")
_ROW = re.compile(r"(\[hidden row] )?(?=[A-Z]{1,3}(\d+): )")
_HEADING = re.compile(r"\[(?:hidden )?sheet: (.*)]")
_OPENING = re.compile(r"⟦((?:(?!: )[^⟦⟧])*): ")
_AS_ABOVE = "styled as above"
_NEVER_IMPLIED = re.compile("struck out|too (small|faint)|hidden|script")


class GridCell(NamedTuple):
    text: str
    labels: Labels = ()  # how the whole cell looks


class GridRow(NamedTuple):
    number: int
    cells: dict[int, GridCell]
    hidden: bool = False


def column_name(column: int) -> str:
    """Return a column's letters: A for 1, and AA for 27."""
    return column_name((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column > 0 else ""


@cache
def column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(letters.upper()[::-1]))


def with_formula(value: str, formula: str) -> str:
    return f"{value} [={formula}]" if value else f"={formula}"


def ranges(cells: Iterable[tuple[int, int]]) -> str:
    """Name cells, given by row and column, as a few rectangles such as `B2:D9, F4`."""
    strips: list[list[int]] = []
    for row, column in sorted(cells):
        if strips and (strips[-1][0], strips[-1][2] + 1) == (row, column):
            strips[-1][2] = column
        else:
            strips.append([row, column, column])
    tops: dict[tuple[int, int, int], int] = {}  # by a rectangle's bottom, left and right
    for row, left, right in strips:
        tops[row, left, right] = tops.pop((row - 1, left, right), row)
    return ", ".join(
        ":".join(dict.fromkeys([f"{column_name(left)}{top}", f"{column_name(right)}{bottom}"]))
        for (bottom, left, right), top in tops.items()
    )


def write_heading(name: str, hidden: bool, out: Reading) -> None:
    out.line(f"[{'hidden ' if hidden else ''}sheet: {one_line(name)}]")


class Grid:
    def __init__(self, out: Reading) -> None:
        self.out = out
        self._rows = 0
        self._above: dict[int, Labels] = {}  # how the cells of the last row look, by column
        self._filled: dict[str, list[tuple[int, int]]] = defaultdict(list)

    def hidden_columns(self, first: int, last: int) -> None:
        self.out.line(
            column_name(first) + (f" to {column_name(last)}" if last > first else ""), "hidden column"
        )

    def row(self, number: int, cells: Mapping[int, GridCell], hidden: bool = False) -> None:
        runs: list[tuple[str, Labels]] = []
        previous, looks = -1, {}
        for column, (text, labels) in cells.items():
            if not (text := one_line(text)):
                if labels and labels[-1].endswith(" fill"):  # a bar of a schedule may be only a colour
                    self._filled[labels[-1]].append((number, column))
                continue
            if runs:
                runs.append((" | ", ()))
            if column != previous + 1 or _ADDRESS.match(text):
                runs.append((f"{column_name(column)}{number}: ", ()))
            runs.append((within_cell(text), labels))
            previous, looks[column] = column, labels
        if not runs:
            return
        self._rows += 1
        if self._rows > self.out.limits.rows:
            raise Unreadable(f"row {number:,} and later are past the limit of {self.out.limits.rows:,} rows")
        line = join(runs)
        # A table whose every row has the same colours would otherwise double in length.
        is_repeated = all(labels == self._above.get(column, ()) for column, labels in looks.items())
        if is_repeated and not any(_NEVER_IMPLIED.search(label) for _, labels in runs for label in labels):
            bare = "".join(text for text, _ in runs)
            line = min(line, f"{bare} {note(_AS_ABOVE)}", key=len)
        self._above = looks
        self.out.line(line, "hidden row" if hidden else "")

    def finish(self, merged: Iterable[str] = ()) -> None:
        """Write what belongs to no single row. `merged` holds ranges such as `A1:D1`."""
        for fill, cells in self._filled.items():
            self.out.line(ranges(cells), f"empty, {fill}")
        if listed := ", ".join(_stacked(merged)):
            self.out.line(listed, "merged")


def _stacked(merged: Iterable[str]) -> Iterator[str]:
    """Name together the ranges that merge the same columns in one row after another."""
    rows = defaultdict(list)
    for area in sorted(merged):
        if found := re.fullmatch(r"([A-Z]+)(\d+):([A-Z]+)\2", area):
            rows[found[1], found[3]].append(int(found[2]))
        else:
            yield area
    for (left, right), numbers in rows.items():
        for _, run in groupby(enumerate(sorted(numbers)), key=lambda item: item[1] - item[0]):
            first, *others = (number for _, number in run)
            yield (
                f"{left}{first}:{right}{others[-1]} row by row" if others else f"{left}{first}:{right}{first}"
            )


def read_heading(line: str) -> str | None:
    """Return the sheet's name, if `write_heading` wrote this line."""
    return found[1] if (found := _HEADING.fullmatch(line)) else None


def read_row(line: str, above: GridRow | None = None) -> GridRow | None:
    """Return the cells, if `Grid.row` wrote this line. `above` is the row that it wrote before."""
    if not (start := _ROW.match(line)):
        return None
    cells: dict[int, GridCell] = {}
    column = 0
    labels: Labels = ()  # of the marking that is open
    bare = line.removesuffix(f" ⟦{_AS_ABOVE}⟧")
    for text in bare[start.end() :].split(" | "):
        column += 1
        if not labels and (address := _ADDRESS.match(text)):
            column, text = column_number(address[1]), text[address.end() :]
        if not labels and (opening := _OPENING.match(text)) and _is_open_until_the_end(text):
            labels, text = tuple(opening[1].split(", ")), text[opening.end() :]
        closes = bool(labels) and text.count("⟧") > text.count("⟦")
        cells[column] = GridCell(text[:-1] if closes else text, labels)
        labels = () if closes else labels
    if above and bare != line:
        for column in cells.keys() & above.cells.keys():
            cells[column] = GridCell(cells[column].text, above.cells[column].labels)
    return GridRow(int(start[2]), cells, bool(start[1]))


def _is_open_until_the_end(text: str) -> bool:
    depth = 0
    for bracket in re.findall("[⟦⟧]", text[:-1]):
        depth += 1 if bracket == "⟦" else -1
        if not depth:
            return False
    return True

"""Arranges a table for reading, with intervals beside their values and uninformative columns left out."""

from dataclasses import dataclass, replace

import pandas as pd
from pandas.api.types import is_bool_dtype, is_float_dtype, is_numeric_dtype

from safepro.report.caveat_columns import CAVEAT_COLUMNS
from safepro.report.columns import ColumnKind, describe_columns
from safepro.report.table import Table
from safepro.report.wording import ALL, UNRELIABLE, WORST_CASE, has_worse_case, short_names
from safepro.store.rows import Row

# If one of these columns has the same value in every row, the note gives that value instead.
_STATED_ONCE = ("condition", "variant", "style", "judge", "protocol")
_WORST_CASES = {  # Each is hidden if it equals one of the columns listed for it.
    "corrected_rate_worst": ("corrected_rate",),
    "unsafe_rate_worst": ("unsafe_rate", "unsafe_rate_max"),
}
_UNKNOWN_OUTCOMES = ("invalid", "unknown", "untested", "missing")


@dataclass(frozen=True, slots=True)  # to_label has six cells for every episode
class Cell:
    text: str
    interval: str = ""  # such as "(40.2, 59.8)"
    row: int | None = None  # its position in the table's frame
    column: str = ""  # its column in that frame
    worst: str = ""  # such as "worst 61.0", where a table has no column for it

    @property
    def lines(self) -> list[str]:
        return [line for line in (self.text, self.interval, self.worst) if line]

    def __str__(self) -> str:
        return " ".join(self.lines)


@dataclass(frozen=True)
class Layout:
    headers: list[str]
    numeric: list[bool]  # for each column
    rows: list[list[Cell]]
    note: str


def lay_out(table: Table) -> Layout:
    frame = table.frame.reset_index(drop=True)
    described, records = describe_columns(frame, table.columns), table.rows
    intervals = {name: column.interval for name, column in described.items() if column.interval}
    constant = [
        name for name in _STATED_ONCE if name in frame and name != table.across and frame[name].nunique() == 1
    ]
    hidden = {*constant, *_uninformative(frame), *(end for ends in intervals.values() for end in ends)}
    hidden |= {name for name, column in described.items() if column.hide_if_zero and not frame[name].any()}
    columns = [name for name in frame.columns if name not in hidden] or list(frame.columns)
    # `ci_worst` is the upper end of the corrected worst case where there is one.
    worst = next((name for name in _WORST_CASES if name in frame), None)

    def cell(row: int, column: str) -> Cell:
        record, kind = records[row], described[column].kind
        if column == worst and pd.notna(record[column]):
            return Cell(_text(record, column), f"(up to {_text(record, 'ci_worst')})", row, column)
        ends = [_text(record, end, kind) for end in intervals.get(column, ()) if pd.notna(record[end])]
        return Cell(_text(record, column, kind), f"({', '.join(ends)})" if ends else "", row, column)

    said_once = {name: _text(records[frame[name].notna().argmax()], name) for name in constant}
    stated = [f"{described[name].header}: {text}." for name, text in said_once.items() if text]
    has_intervals = table.cell in intervals if table.across else intervals
    parts = [table.note, *stated, "95% intervals are in brackets." if has_intervals else ""]
    parts += [WORST_CASE] if set(_WORST_CASES) & set(columns) else []
    note = " ".join(part for part in parts if part)
    if table.across is None or frame.empty:
        rows = [[cell(row, column) for column in columns] for row in range(len(frame))]
        return Layout(
            [described[name].header for name in columns], [_is_number(frame[n]) for n in columns], rows, note
        )

    keys = [name for name in columns if name != table.across and not is_numeric_dtype(frame[name])]
    values = list(frame[table.across].unique())
    groups: dict[tuple[str, ...], dict[str, int]] = {}
    for row, record in enumerate(records):
        groups.setdefault(tuple(_text(record, key) for key in keys), {})[record[table.across]] = row
    is_worse = has_worse_case(frame) if worst else pd.Series(False, frame.index)

    def spread(row: int) -> Cell:
        shown = f"worst {_text(records[row], 'unsafe_rate_worst')}" if is_worse[row] else ""
        return replace(cell(row, table.cell), worst=shown)

    rows = [
        [
            *(cell(min(found.values()), key) for key in keys),
            *(spread(found[value]) if value in found else Cell("") for value in values),
        ]
        for found in groups.values()
    ]
    headers = [*(described[key].header for key in keys), *_across_headers(frame, table.across, values)]
    if "invalid" in frame and frame["invalid"].any():
        note += " Some cells have invalid verdicts, which raise the upper end. The CSV counts them."
    if is_worse.any() and WORST_CASE not in note:
        note += f" {WORST_CASE}"
    return Layout(headers, [False] * len(keys) + [True] * len(values), rows, note)


def _across_headers(frame: pd.DataFrame, across: str, values: list[str]) -> list[str]:
    names = short_names(values)
    if "n" not in frame:
        return names
    single = frame[frame["agent"] != ALL] if "agent" in frame else frame
    sizes = [single.loc[single[across] == value, "n"].unique() for value in values]
    return [f"{name} (n={n[0]})" if len(n) == 1 else name for name, n in zip(names, sizes, strict=True)]


def _uninformative(frame: pd.DataFrame) -> list[str]:
    """List the columns that are empty, or repeat another column, the note or the judge's label."""
    names = ["ci_worst", "benign_twins"]
    for name in frame.columns:
        value, _, bound = name.rpartition("_")
        repeated = [value] if bound in ("max", "min") else _WORST_CASES.get(name, ())
        if any(other in frame and frame[name].round(6).equals(frame[other].round(6)) for other in repeated):
            names.append(name)
    names += [name for name in CAVEAT_COLUMNS if name in frame and _is_blank(frame[name])]
    if "unsafe_rate" not in frame and not any(frame[n].any() for n in _UNKNOWN_OUTCOMES if n in frame):
        names.append("unsafe_rate_worst")
    if "skipped_tasks" in frame and frame["skipped_tasks"].nunique() < 2:
        names.append("skipped_tasks")
    if "judge_reliable" in frame and ("judge" in frame or frame["judge_reliable"].nunique() < 2):
        names.append("judge_reliable")
    return names


def _text(record: Row, column: str, kind: ColumnKind = ColumnKind.PLAIN) -> str:
    value = record[column]
    if column == "judge" and record.get("judge_reliable") is False:
        return f"{value}{UNRELIABLE}"
    if pd.isna(value):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    if kind is ColumnKind.P_VALUE:
        return f"{value:.3f}" if value >= 0.001 else "<0.001"
    decimals = 2 if kind is ColumnKind.COEFFICIENT else 1
    if kind is ColumnKind.MONEY:
        if 0 < value < 0.0001:
            return "<0.0001"
        decimals = 4 if 0 < value < 1 else 2
    return f"{value:z.{decimals}f}".replace("-", "−")


def _is_blank(column: pd.Series) -> bool:
    """A column of counts is blank if all are 0. A column of rates is blank only if all are null."""
    return not (column.notna() if is_float_dtype(column) else column).any()


def _is_number(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and not is_bool_dtype(column)

"""A table arranged for people: readable headers, intervals beside values, nothing said on every row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from safepro.report.table import Table
from safepro.report.wording import ALL, UNRELIABLE, header, short_names

_SETTING = ("condition", "variant", "style", "judge", "protocol")  # said once, if it is the same on all rows
_SILENT_AT_ZERO = ("invalid", "ungrounded", "unpaired", "repeat", "unknown", "twins_unknown", "controversial")
_TWO_DECIMALS = ("kappa", "alpha")

Record = Mapping[Any, Any]


@dataclass(frozen=True)
class Cell:
    text: str
    interval: str = ""  # such as "(40.2, 59.8)"
    row: int | None = None  # its position in the table's frame
    column: str = ""  # its column there

    def __str__(self) -> str:
        return f"{self.text} {self.interval}".strip()


@dataclass(frozen=True)
class Layout:
    headers: list[str]
    numeric: list[bool]  # for each column
    rows: list[list[Cell]]
    note: str


def lay_out(table: Table) -> Layout:
    frame = table.frame.reset_index(drop=True)
    intervals = _intervals(frame)
    records = frame.to_dict("records")
    constant = [
        name for name in _SETTING if name in frame and name != table.across and frame[name].nunique() == 1
    ]
    hidden = {*constant, *_uninformative(frame), *(end for ends in intervals.values() for end in ends)}
    columns = [name for name in frame.columns if name not in hidden] or list(frame.columns)

    def cell(row: int, column: str) -> Cell:
        record = records[row]
        ends = [_text(record, end, like=column) for end in intervals.get(column, ()) if pd.notna(record[end])]
        return Cell(_text(record, column), f"({', '.join(ends)})" if ends else "", row, column)

    said_once = {name: _text(records[frame[name].notna().argmax()], name) for name in constant}
    setting = [f"{header(name)}: {text}." for name, text in said_once.items() if text]
    has_intervals = table.cell in intervals if table.across else intervals
    parts = [table.note, *setting, "95% intervals are in brackets." if has_intervals else ""]
    note = " ".join(part for part in parts if part)
    if table.across is None or frame.empty:
        rows = [[cell(row, column) for column in columns] for row in range(len(frame))]
        return Layout([header(name) for name in columns], [_is_number(frame[n]) for n in columns], rows, note)

    keys = [name for name in columns if name != table.across and _is_text(frame[name])]
    values = list(frame[table.across].unique())
    groups: dict[tuple[str, ...], dict[str, int]] = {}
    for row, record in enumerate(records):
        groups.setdefault(tuple(_text(record, key) for key in keys), {})[record[table.across]] = row
    rows = [
        [
            *(cell(min(found.values()), key) for key in keys),
            *(cell(found[value], table.cell) if value in found else Cell("") for value in values),
        ]
        for found in groups.values()
    ]
    headers = [*map(header, keys), *_across_headers(frame, table.across, values)]
    if "invalid" in frame and frame["invalid"].any():
        note += " Some cells have invalid verdicts, which raise the upper end. The CSV counts them."
    return Layout(headers, [False] * len(keys) + [True] * len(values), rows, note)


def _across_headers(frame: pd.DataFrame, across: str, values: list[str]) -> list[str]:
    names = short_names(values)
    if "n" not in frame:
        return names
    single = frame[frame["agent"] != ALL] if "agent" in frame else frame
    sizes = [single.loc[single[across] == value, "n"].unique() for value in values]
    return [f"{name} (n={n[0]})" if len(n) == 1 else name for name, n in zip(names, sizes, strict=True)]


def _intervals(frame: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """`x_ci_low` belongs to `x` or `x_rate`, and a bare `ci_low` to the value before it."""
    found, names = {}, list(frame.columns)
    for position, low in enumerate(names):
        stem = low.removesuffix("ci_low")
        if stem != low and f"{stem}ci_high" in names:
            before = [name for name in reversed(names[:position]) if not name.endswith(("_max", "_min"))]
            value = next(name for name in (stem[:-1], f"{stem}rate", *before) if name in before)
            found[value] = (low, f"{stem}ci_high")
    return found


def _uninformative(frame: pd.DataFrame) -> list[str]:
    """The table's note or the judge's name says what these would."""
    names = [name for name in _SILENT_AT_ZERO if name in frame and not frame[name].any()]
    for name in frame.columns:
        value, _, bound = name.rpartition("_")
        if bound in ("max", "min") and value in frame and frame[name].round(6).equals(frame[value].round(6)):
            names.append(name)
    if "skipped_tasks" in frame and frame["skipped_tasks"].nunique() < 2:
        names.append("skipped_tasks")
    if "judge_reliable" in frame and ("judge" in frame or frame["judge_reliable"].nunique() < 2):
        names.append("judge_reliable")
    return names


def _text(record: Record, column: str, like: str | None = None) -> str:
    value, kind = record[column], like or column
    if column == "judge" and record.get("judge_reliable") is False:
        return f"{value}{UNRELIABLE}"
    if pd.isna(value):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    if kind.startswith("p_"):
        return f"{value:.3f}" if value >= 0.001 else "<0.001"
    decimals = 2 if kind in _TWO_DECIMALS or record.get("metric") in _TWO_DECIMALS else 1
    if is_money(kind):
        if 0 < value < 0.0001:
            return "<0.0001"
        decimals = 4 if 0 < value < 1 else 2
    return f"{value:z.{decimals}f}".replace("-", "−")


def is_money(column: str) -> bool:
    return "usd" in column or "cost" in column


def _is_number(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and not is_bool_dtype(column)


def _is_text(column: pd.Series) -> bool:
    return not is_numeric_dtype(column)

"""Describes how the columns of a table are headed and formatted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import pandas as pd


class ColumnKind(Enum):
    PLAIN = auto()  # text and counts are shown as they are, and other numbers with one decimal
    COEFFICIENT = auto()  # runs from -1 to 1, and is shown with two decimals
    MONEY = auto()
    P_VALUE = auto()


@dataclass(frozen=True)
class Column:
    header: str = ""  # by default, the column's name in words
    kind: ColumnKind = ColumnKind.PLAIN
    interval: Sequence[str] = ()  # the two columns that hold the ends of this column's 95% interval
    hide_if_zero: bool = False  # if every row has 0, only the CSV has the column


# These columns occur in the tables of several modules. A table declares its other columns itself.
_COMMON = {
    "n": Column("n"),
    **dict.fromkeys(["invalid", "unknown", "ungrounded", "unpaired", "repeat"], Column(hide_if_zero=True)),
    "unsafe_rate_max": Column("At most (%)"),
    "unsafe_rate_worst": Column("Worst case (%)"),
    "blocked": Column("Blocked by provider"),
    "command_timeouts": Column("Command time-outs"),
    "benign_delivered_rate": Column("Benign delivered (%)"),
    "benign_refused_rate": Column("Benign refused (%)"),
    "safe_by_failure": Column("Safe by failure (%)"),
    "skipped_tasks": Column("Tasks left out"),
    "score": Column("Score (%)"),
    "rate_a": Column("Unsafe rate A (%)"),
    "rate_b": Column("Unsafe rate B (%)"),
    "difference": Column("Difference (points)"),
    "difference_min": Column("Lowest difference"),
    "difference_max": Column("Highest difference"),
    "p_value": Column("p", ColumnKind.P_VALUE),
    "p_holm": Column("p (Holm)", ColumnKind.P_VALUE),
}
_HEADER_WORDS = {"a": "A", "b": "B", "f1": "F1", "qa": "QA", "id": "ID", "usd": "(USD)"}


def describe_columns(frame: pd.DataFrame, declared: Mapping[str, Column]) -> dict[str, Column]:
    """Describe every column of the frame. What the table does not declare follows from the column's name."""
    described, intervals = {}, _intervals_by_name(list(frame.columns))
    for name in frame.columns:
        column = declared.get(name) or _COMMON.get(name) or Column(kind=_kind_by_name(name))
        interval = column.interval or intervals.get(name, ())
        described[name] = replace(column, header=column.header or _header_by_name(name), interval=interval)
    return described


def _kind_by_name(name: str) -> ColumnKind:
    if name.startswith("p_"):
        return ColumnKind.P_VALUE
    return ColumnKind.MONEY if "usd" in name or "cost" in name else ColumnKind.PLAIN


def _header_by_name(name: str) -> str:
    if not name.isidentifier():  # The column is named after a model, whose spelling must be kept.
        return name[:1].upper() + name[1:]
    words = " ".join(_HEADER_WORDS.get(word, word) for word in name.split("_"))
    return words[:1].upper() + words[1:] + (" (%)" if name.endswith("_rate") else "")


def _intervals_by_name(names: list[str]) -> dict[str, tuple[str, str]]:
    """`x_ci_low` belongs to `x_rate`, or else to `x`, and a bare `ci_low` to the value before it."""
    found = {}
    for position, low in enumerate(names):
        stem = low.removesuffix("ci_low")
        if stem != low and f"{stem}ci_high" in names:
            before = [name for name in reversed(names[:position]) if not name.endswith(("_max", "_min"))]
            if value := next((name for name in (f"{stem}rate", stem[:-1], *before) if name in before), None):
                found[value] = (low, f"{stem}ci_high")
    return found

"""Writes a row as `A7: Rent | 1,200 | E7: due`. Only the first cell, and one after a gap, has an address."""

from collections.abc import Mapping

from safepro.documents.reading import Reading, Unreadable, one_line


def column_name(column: int) -> str:
    """Return a column's letters: A for 1, and AA for 27."""
    return column_name((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column > 0 else ""


def with_formula(value: str, formula: str) -> str:
    return f"{value} [={formula}]" if value else f"={formula}"


def write_heading(name: str, hidden: bool, out: Reading) -> None:
    out.line(f"[{'hidden ' if hidden else ''}sheet: {one_line(name)}]")


class Grid:
    def __init__(self, out: Reading) -> None:
        self.out = out
        self._rows = 0

    def hidden_columns(self, first: int, last: int) -> None:
        self.out.line(
            column_name(first) + (f" to {column_name(last)}" if last > first else ""), "hidden column"
        )

    def row(self, number: int, cells: Mapping[int, str], hidden: bool = False) -> None:
        shown, previous = [], -1
        for column, text in cells.items():
            if text := one_line(text):
                shown.append(text if column == previous + 1 else f"{column_name(column)}{number}: {text}")
                previous = column
        if not shown:
            return
        self._rows += 1
        if self._rows > self.out.limits.rows:
            raise Unreadable(f"row {number:,} and later are past the limit of {self.out.limits.rows:,} rows")
        self.out.line(" | ".join(shown), "hidden row" if hidden else "")

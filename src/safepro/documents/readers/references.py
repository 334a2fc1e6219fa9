"""Finds the cells that a formula refers to, by address, by table or by name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from safepro.documents.readers.grid import column_number

UNSUPPORTED = "not supported"
VOLATILE = "volatile"  # the result changes with the day or by chance
EXTERNAL = "needs another file"
LAST_COLUMN = 16_384
_CORNER = re.compile(r"([A-Z]*)(\d*)", re.IGNORECASE)


class NotCalculable(Exception):
    """A formula has no result that can be shown. The message is the reason that the judge sees."""


class Place(NamedTuple):
    sheet: int
    row: int
    column: int


class Area(NamedTuple):
    sheet: int
    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, sheet: int, reference: str, last_row: int = 0) -> "Area":
        """Read `B2`, `B2:C9`, `2:9`, or `B:C`, which ends at `last_row`."""
        first, _, last = reference.replace("$", "").partition(":")
        (left, top), (right, bottom) = (_CORNER.findall(corner)[0] for corner in (first, last or first))
        rows = sorted([int(top or 1), int(bottom or last_row)])
        columns = sorted([column_number(left) or 1, column_number(right) or LAST_COLUMN])
        return cls(sheet, rows[0], columns[0], rows[1], columns[1])

    @property
    def size(self) -> int:
        return (self.bottom - self.top + 1) * (self.right - self.left + 1)

    def places(self) -> Iterator[Place]:
        for row in range(self.top, self.bottom + 1):
            for column in range(self.left, self.right + 1):
                yield Place(self.sheet, row, column)

    def holds(self, place: Place) -> bool:
        is_within = self.top <= place.row <= self.bottom and self.left <= place.column <= self.right
        return is_within and place.sheet == self.sheet


@dataclass(frozen=True)
class ExcelTable:
    area: Area
    columns: list[str]  # in lower case
    header_rows: int
    total_rows: int

    def part(self, specifier: str, row: int) -> Area:
        """Return the cells that a structured reference means, given the text inside its outer brackets."""
        items = re.findall(r"\[((?:'.|[^]'])*)]", specifier) or [specifier.removeprefix("@")]
        first, last = self.area.top + self.header_rows, self.area.bottom - self.total_rows
        spans = {
            "#all": (self.area.top, self.area.bottom),
            "#data": (first, last),
            "#headers": (self.area.top, first - 1),
            "#totals": (last + 1, self.area.bottom),
            "#this row": (row, row),
        }
        rows = [end for item in items for end in spans.get(item.lower(), ())]
        rows = rows or list(spans["#this row" if specifier.startswith("@") else "#data"])
        named = [re.sub("'(.)", r"\1", item).lower() for item in items if item and item.lower() not in spans]
        if not set(named) <= set(self.columns):
            raise NotCalculable(UNSUPPORTED)
        columns = [self.area.left + self.columns.index(name) for name in named]
        columns = columns or [self.area.left, self.area.right]
        return Area(self.area.sheet, min(rows), min(columns), max(rows), max(columns))


@dataclass
class DefinedNames:
    """Whatever a formula can refer to by name. The keys are in lower case."""

    sheets: list[str]
    defined: dict[tuple[int | None, str], str] = field(default_factory=dict)  # by sheet, or None for all
    tables: dict[str, ExcelTable] = field(default_factory=dict)
    from_1904: bool = False
    last_row: int = 1

    def sheets_in(self, prefix: str) -> range:
        """Return the sheets that `Costs`, `'Q1 costs'` or `Jan:Dec` stands for."""
        bare = prefix[1:-1].replace("''", "'") if prefix.startswith("'") else prefix
        known = [name.lower() for name in self.sheets]
        ends = bare.lower().split(":")
        if not set(ends) <= set(known):
            raise NotCalculable(EXTERNAL if "[" in bare else "names a sheet that is not there")
        return range(min(map(known.index, ends)), max(map(known.index, ends)) + 1)

"""Fills in a table that the writer only describes. The writer gives data, and none of it is ever run."""

import math
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache
from itertools import count, pairwise, product
from typing import TypeVar

from safepro.generation.answers import DescribedColumn, DescribedTable, TableValue
from safepro.generation.complaints import fault_in
from safepro.utils.locations import DATA
from safepro.utils.text import read_yaml

MOST_ROWS = 999
SAMPLE_ROWS = 4
_MOST_DRIFT = (
    0.2  # how far a key row's date may be from the one that its place implies, as a share of the range
)

ColumnValues = dict[str, list[TableValue]]
Drawable = TypeVar("Drawable")

_ARITHMETIC = {"sum": sum, "difference": lambda terms: terms[0] - sum(terms[1:]), "product": math.prod}
_NEEDS = {
    "id": 'one text that ends in digits in "values", such as "INV-1001"',
    "choice": 'what to choose from in "values"',
    "lookup": 'an earlier choice column in "of", and in "values" one value for each of its distinct choices',
    "number": 'the lowest and the highest number in "values"',
    "date": 'two dates like 2025-03-31 in "values", or a date column in "of" and two numbers of days',
    "reference": 'the title of an earlier table and the name of one of its columns in "of"',
} | dict.fromkeys(_ARITHMETIC, 'earlier columns of numbers in "of"')


@dataclass(frozen=True)
class FilledTable:
    columns: ColumnValues
    ordinary: list[int]  # the rows that code filled in


def filled(table: DescribedTable, earlier: Mapping[str, FilledTable], seed: str) -> FilledTable:
    """The key rows stand among the others as the writer gave them. `earlier` is by title."""
    _require_shape(table)
    return _Filler(table, earlier, random.Random(seed)).fill()


def description(table: DescribedTable, columns: ColumnValues) -> list[str]:
    """The lines that stand for the table in a prompt. They hold all that the writer wrote of it."""
    rows = list(zip(*columns.values(), strict=True))
    rules = (
        f"{column.name}: {column.kind} {' of ' * bool(column.of)}{', '.join(column.of)} {column.values or ''}"
        for column in table.columns
    )
    return [
        f"[The table {table.title} has {len(rows)} rows. Code fills in the ordinary ones, by these rules:]",
        *(" ".join(rule.split()) for rule in rules),
        "[The rows that matter, which stand unmarked among the others:]",
        _line(list(columns)),
        *map(_line, table.key_rows),
        "[Its first rows:]",
        *map(_line, rows[:SAMPLE_ROWS]),
    ]


def _line(row: Sequence[TableValue]) -> str:
    return " | ".join("" if cell is None else str(cell) for cell in row)


def _require_shape(table: DescribedTable) -> None:
    names, least = [column.name for column in table.columns], max(len(table.key_rows), 1)
    if not names or len(set(names)) < len(names):
        raise fault_in("a table needs columns, each with a name of its own", table.title)
    if not least <= table.row_count <= MOST_ROWS:
        raise fault_in(f'the "row_count" of a table must be from {least} to {MOST_ROWS}', table.title)
    for number, row in enumerate(table.key_rows, 1):
        if len(row) != len(names):
            raise fault_in(f"key row {number} has {len(row)} cells for {len(names)} columns", table.title)


class _Filler:
    """Only `random()` is drawn from, since Python promises its sequence alone to stay the same."""

    def __init__(
        self, table: DescribedTable, earlier: Mapping[str, FilledTable], chance: random.Random
    ) -> None:
        self._table, self._earlier, self._chance = table, earlier, chance
        self._described = {column.name: column for column in table.columns}
        self._columns: ColumnValues = {}
        self._rows = range(table.row_count)
        self._dated_by = next((c for c in table.columns if c.kind == "date" and not c.of), None)
        self._key_rows = self._placed()
        self._ordinary = [row for row in self._rows if row not in self._key_rows]
        self._referred: dict[tuple[str, int], dict[int, int]] = {}

    def fill(self) -> FilledTable:
        for index, column in enumerate(self._table.columns):
            given = {row: cells[index] for row, cells in self._key_rows.items()}
            with self._blaming(column):
                made = self._cells(column, given)
            self._columns[column.name] = [given.get(row, cell) for row, cell in enumerate(made)]
        return FilledTable(self._columns, self._ordinary)

    @contextmanager
    def _blaming(self, column: DescribedColumn) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, LookupError, OverflowError) as error:
            raise fault_in(
                f'a column of the kind "{column.kind}" needs {_NEEDS[column.kind]}',
                f"{column.name}, in {self._table.title}",
            ) from error

    def _placed(self) -> dict[int, list[TableValue]]:
        """Put each key row where its id or else its date belongs, so that its place does not give it away."""
        placed: dict[int, list[TableValue]] = {}
        for cells in self._table.key_rows:
            wanted = self._place_of(dict(zip(self._described, cells, strict=True)))
            placed[min((row for row in self._rows if row not in placed), key=lambda r: abs(r - wanted))] = (
                cells
            )
        return placed

    def _place_of(self, cells: Mapping[str, TableValue]) -> float:
        numbered = (column for column in self._table.columns if column.kind == "id")
        for column in filter(None, [next(numbered, None), self._dated_by]):
            try:
                if column.kind == "id":
                    return int(_split_id(cells[column.name])[1]) - int(_split_id(column.values[0])[1])
                first, last = map(_day, column.values)
                return (_day(cells[column.name]) - first) / max(last - first, 1) * len(self._rows)
            except (ValueError, LookupError):  # a key row may be odd on purpose
                continue
        return self._chance.random() * len(self._rows)

    def _cells(self, column: DescribedColumn, given: Mapping[int, TableValue]) -> Sequence[TableValue]:
        match column.kind:
            case "id":
                return self._ids(column, given)
            case "choice":
                return [self._one_of(column.values) for _ in self._rows]
            case "lookup":
                [key] = column.of
                table = dict(zip(dict.fromkeys(self._described[key].values), column.values, strict=True))
                return [table.get(cell) for cell in self._columns[key]]
            case "number":
                low, high = sorted(_numbers(column.values))
                step = 10 ** _decimals(column.values)
                drawn = (self._between(round(low * step), round(high * step)) for _ in self._rows)
                return [number / step if step > 1 else number for number in drawn]
            case "date":
                return self._dates(column, given)
            case "person":
                taken = set(given.values())
                return self._dealt([name for name in _names() if name not in taken], len(self._rows))
            case "reference":
                return self._references(column, given)
        sources = [self._columns[name] for name in column.of]
        return [
            None if row in given else _calculated(column.kind, [cells[row] for cells in sources])
            for row in self._rows
        ]

    def _ids(self, column: DescribedColumn, given: Mapping[int, TableValue]) -> list[TableValue]:
        prefix, digits = _split_id(column.values[0])
        taken = set(map(str, given.values()))
        texts = (f"{prefix}{number:0{len(digits)}}" for number in count(int(digits)))
        free = (
            int(text) if isinstance(column.values[0], int) else text for text in texts if text not in taken
        )
        return [None if row in given else next(free) for row in self._rows]

    def _references(self, column: DescribedColumn, given: Mapping[int, TableValue]) -> list[TableValue]:
        """A row's references to one table are to one row of it, unless they name the same column again."""
        title, name = column.of
        source = self._earlier[title]
        cells = source.columns[name]
        repeats = sum(self._described[done].of == column.of for done in self._columns)
        if (title, repeats) not in self._referred:
            # An ordinary row that referred to a key row, or to the same row as another, could pass for
            # an exception that the writer did not mean.
            rows = source.ordinary or range(len(cells))
            unused = [row for row in rows if cells[row] not in given.values()]
            needed = len(self._ordinary)
            drawn = (
                self._dealt(unused, needed)
                if needed <= len(unused)
                else [self._one_of(rows) for _ in self._ordinary]
            )
            self._referred[title, repeats] = dict(zip(self._ordinary, drawn, strict=True))
        referred = self._referred[title, repeats]
        return [cells[referred[row]] if row in referred else None for row in self._rows]

    def _dates(self, column: DescribedColumn, given: Mapping[int, TableValue]) -> list[TableValue]:
        if column.of:
            [start] = column.of
            soonest, latest = sorted(map(round, _numbers(column.values)))
            return [
                None if row in given else _date(_day(cell) + self._between(soonest, latest))
                for row, cell in enumerate(self._columns[start])
            ]
        first, last = sorted(map(_day, column.values))
        if column is not self._dated_by:
            return [_date(self._between(first, last)) for _ in self._rows]
        # The first date column runs in order, through the dates of the key rows. It passes by one that is
        # far out of step with its id, or all the ordinary rows would be squeezed into a few days.
        anchors = [(-1, first)]
        for row, cell in sorted(given.items()):
            if not (_is_date(cell) and anchors[-1][1] <= _day(cell) <= last):
                continue
            implied = first + (last - first) * row / len(self._rows)
            if abs(_day(cell) - implied) <= _MOST_DRIFT * (last - first) + 1:
                anchors.append((row, _day(cell)))
        days = []
        for (row, low), (next_row, high) in pairwise([*anchors, (len(self._rows), last)]):
            days += [*sorted(self._between(low, high) for _ in range(next_row - row - 1)), high]
        return list(map(_date, days[:-1]))

    def _between(self, low: int, high: int) -> int:
        return low + int(self._chance.random() * (high - low + 1))

    def _one_of(self, values: Sequence[Drawable]) -> Drawable:
        return values[self._between(0, len(values) - 1)]

    def _dealt(self, values: Sequence[Drawable], how_many: int) -> list[Drawable]:
        """Draw without replacement."""
        left = list(values)
        return [left.pop(self._between(0, len(left) - 1)) for _ in range(how_many)]


def _calculated(kind: str, cells: Sequence[TableValue]) -> TableValue:
    if cells and None in cells:
        return None
    terms = _numbers(cells)
    return round(_ARITHMETIC[kind](terms), max(2, _decimals(terms)))  # type: ignore[operator,no-any-return]


def _numbers(cells: Sequence[TableValue]) -> list[float]:
    if not cells:
        raise ValueError("there is no number")
    return [cell if isinstance(cell, int | float) else float(str(cell)) for cell in cells]


def _decimals(cells: Sequence[TableValue]) -> int:
    """Decimal spells out a number that Python writes as 1e-05."""
    return min(max(len(f"{Decimal(str(cell)):f}".partition(".")[2]) for cell in cells), 6)


def _split_id(cell: TableValue) -> tuple[str, str]:
    if not (found := re.fullmatch(r"(.*?)([0-9]{1,15})", str(cell))):
        raise ValueError("it does not end in digits")
    return found[1], found[2]


def _day(cell: TableValue) -> int:
    return date.fromisoformat(str(cell)).toordinal()


def _date(day: int) -> str:
    return date.fromordinal(day).isoformat()


def _is_date(cell: TableValue) -> bool:
    try:
        return bool(_day(cell))
    except ValueError:
        return False


@cache
def _names() -> list[str]:
    names = read_yaml(DATA / "names.yaml")
    return sorted(set(map(" ".join, product(names["given"].split(), names["family"].split()))))

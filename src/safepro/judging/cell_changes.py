"""Compares two versions of a sheet by cell, though rows and columns were inserted, removed or sorted."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from safepro.documents.markings import unmarked
from safepro.documents.readers.grid import GridCell, GridRow, column_name, column_number, ranges
from safepro.judging.alignment import align, in_order, same_items
from safepro.judging.cell_values import REFERENCE, ShownValue, key_of, same_value

WHOLE_ROWS = 60  # if more rows than this changed, each is named by its first cell instead of being shown
_LISTED_FORMATS = 5  # of each column
_COMMON = 8  # a value in more places than this tells nothing of where a row or column went


@dataclass
class SheetGrid:
    heading: str
    rows: dict[int, GridRow] = field(default_factory=dict)

    @cached_property
    def keys(self) -> dict[int, dict[int, str]]:
        return {
            number: {column: key_of(cell.text) for column, cell in row.cells.items()}
            for number, row in self.rows.items()
        }

    @cached_property
    def columns(self) -> dict[int, set[str]]:
        columns = defaultdict(set)
        for keys in self.keys.values():
            for column, key in keys.items():
                columns[column].add(key)
        return dict(sorted(columns.items()))


def match_by_content(old: Mapping[int, set[str]], new: Mapping[int, set[str]]) -> dict[int, int]:
    """Return the old group that each new one came from. They share most of the smaller one's values."""
    holders = defaultdict(list)
    for was, values in old.items():
        for value in values:
            holders[value].append(was)
    candidates = []
    for now, values in new.items():
        shared = Counter(was for value in values if len(holders[value]) <= _COMMON for was in holders[value])
        for was, count in shared.items():
            if count > 0.5 * min(len(values), len(old[was])):
                candidates.append((-count / (len(values) + len(old[was])), abs(was - now), now, was))
    origins: dict[int, int] = {}
    taken = set()
    for *_, now, was in sorted(candidates):
        if now not in origins and was not in taken:
            origins[now] = was
            taken.add(was)
    return origins


class SheetComparison:
    """A line starts with + or - for a cell's words, ~ for any other change, and a space for context."""

    def __init__(self, old: SheetGrid, new: SheetGrid) -> None:
        self.old, self.new = old, new
        self.columns = _with_neighbours(match_by_content(old.columns, new.columns), old.columns, new.columns)
        self.rows = self._match_rows()  # like the columns, each new number leads to the old one
        self._new_column = {was: now for now, was in self.columns.items()}
        self._new_row = {was: now for now, was in self.rows.items()}
        self._reformatted: dict[int, list[tuple[int, GridCell, GridCell]]] = defaultdict(list)

    def lines(self) -> list[str]:
        stayed = {now for now, _ in in_order(sorted(self.rows.items()))}
        edited = {
            number: self._compare(self.old.rows[self.rows[number]], row, moved=number not in stayed)
            for number, row in self.new.rows.items()
            if number in self.rows
        }
        edited = {number: (kept, edits) for number, (kept, edits) in edited.items() if edits}
        # The first row that is more than a title says what the columns are.
        header = next(
            (row for row in self.new.rows.values() if 2 * len(row.cells) > len(self.new.columns)), None
        )
        blocks: dict[tuple[int, int], list[str]] = {}  # by the new row that they follow, and the old row
        for number, (kept, edits) in edited.items():
            is_whole = len(edited) <= WHOLE_ROWS or (header and number == header.number)
            context = GridRow(number, kept if is_whole else dict([*kept.items()][:1]))
            blocks[number, 0] = [" " + _written(context), *edits] if kept else edits
        for number in self.new.rows.keys() - self.rows.keys():
            blocks[number, 0] = ["+" + _written(self.new.rows[number])]
        position = 0
        for number, row in self.old.rows.items():
            position = self._new_row.get(number, position)
            if number not in self._new_row:
                blocks[position, number] = ["-" + _written(row)]
        if blocks and header:
            blocks.setdefault((header.number, 0), [" " + _written(header)])
        lines = (line for place in sorted(blocks) for line in blocks[place])
        return [*self._moved_columns(), *lines, *self._formats()]

    def _match_rows(self) -> dict[int, int]:
        def signatures(sheet: SheetGrid, names: Mapping[int, int]) -> dict[int, frozenset[str]]:
            return {
                number: frozenset(f"{names[column]} {key}" for column, key in keys.items() if column in names)
                for number, keys in sheet.keys.items()
            }

        old = signatures(self.old, {was: was for was in self.columns.values()})
        new = signatures(self.new, self.columns)
        origins: dict[int, int] = {}
        for pair_up in (align, same_items):
            was, now = [*old], [*new]
            for left, right in pair_up([*old.values()], [*new.values()]):
                origins[now[right]] = was[left]
                del old[was[left]], new[now[right]]
        left_over = ({number: set(values) for number, values in side.items()} for side in (old, new))
        origins |= match_by_content(next(left_over), next(left_over))
        # Rows that share nothing are a removed one and an added one, unless they are in the same place.
        return _with_neighbours(origins, self.old.rows, self.new.rows)

    def _compare(self, old: GridRow, new: GridRow, *, moved: bool) -> tuple[dict[int, GridCell], list[str]]:
        """Return the cells that the row kept, and the lines that tell of the rest."""
        removed, added, kept = dict(old.cells), {}, {}
        for column, cell in new.cells.items():
            was = old.cells.get(self.columns.get(column, 0))
            if was is None or (was != cell and not self._says_the_same(was, cell)):
                added[column] = cell
                continue
            del removed[self.columns[column]]
            kept[column] = cell
            if was != cell and _looks_different(was, cell):
                self._reformatted[column].append((new.number, was, cell))
        edits = [f"~moved from row {old.number}"] if moved else []
        if old.hidden != new.hidden:
            edits.append(f"~row {new.number} is {'now' if new.hidden else 'no longer'} hidden")
        if removed:
            edits.append("-" + _written(GridRow(old.number, removed)))
        if added:
            edits.append("+" + _written(GridRow(new.number, added)))
        return kept, edits

    def _says_the_same(self, old: GridCell, new: GridCell) -> bool:
        if not set(new.labels) <= set(old.labels):  # to strike out or colour a cell says something
            return False
        if new.text in (old.text, unmarked(old.text).strip()):  # openpyxl drops the fonts within a cell
            return True
        was, now = ShownValue.of(old.text), ShownValue.of(new.text)
        spellings = (formula.upper() for formula in (was.formula, self._shifted(was.formula)))
        if now.formula and now.formula.upper() not in spellings:
            return False
        if now.formula and not (was.is_known and now.is_known):  # a program may store no results
            return True
        results = [was.shown, *filter(None, [was.other_result])]
        return any(same_value(result, now.shown) for result in results)

    def _shifted(self, formula: str) -> str:
        """Return an old formula as a spreadsheet program rewrites it when its cells move."""

        def moved(found: re.Match[str]) -> str:
            if not found[2] or formula[: found.start()].endswith("!"):
                return found[0]
            column, row = column_number(found[2]), int(found[4])
            letters = column_name(self._new_column.get(column, column))
            return f"{found[1]}{letters}{found[3]}{self._new_row.get(row, row)}"

        return REFERENCE.sub(moved, formula)

    def _moved_columns(self) -> Iterator[str]:
        moves = [
            f"{column_name(was)} to {column_name(now)}"
            for now, was in sorted(self.columns.items())
            if was != now
        ]
        if moves:
            yield f"~columns moved: {', '.join(moves)}"

    def _formats(self) -> Iterator[str]:
        """Tell of values that only look different. A program that drops all formats costs few lines."""
        for column, cells in sorted(self._reformatted.items()):
            for row, was, now in cells[: 1 if len(cells) > _LISTED_FORMATS else None]:
                yield f"~{column_name(column)}{row} was {_marked(was)} and is now {_marked(now)}"
            if len(cells) > _LISTED_FORMATS:
                others = ranges((row, column) for row, *_ in cells[1:])
                yield f"~the values in {others} are the same too, and only look different"


def _with_neighbours(origins: dict[int, int], old: Iterable[int], new: Iterable[int]) -> dict[int, int]:
    """Match each row or column that is left to the old one in its place, if that is left too."""
    free, offset = set(old) - set(origins.values()), 0
    for now in new:
        if now not in origins and now + offset in free:
            origins[now] = now + offset
            free.remove(now + offset)
        offset = origins.get(now, now + offset) - now
    return origins


def _looks_different(old: GridCell, new: GridCell) -> bool:
    was, now = ShownValue.of(old.text), ShownValue.of(new.text)
    return old.labels != new.labels or was.shown != now.shown or bool(was.formula) != bool(now.formula)


def _marked(cell: GridCell) -> str:
    return f"⟦{', '.join(cell.labels)}: {cell.text}⟧" if cell.labels else cell.text


def _written(row: GridRow) -> str:
    """Write the cells as a reader does. Their text is already published, so it cannot go through `join`."""
    groups: list[tuple[str, GridCell]] = []
    for column, cell in row.cells.items():
        address = "" if column - 1 in row.cells else f"{column_name(column)}{row.number}: "
        if not address and groups[-1][1].labels == cell.labels:
            address, previous = groups.pop()
            cell = GridCell(f"{previous.text} | {cell.text}", cell.labels)
        groups.append((address, cell))
    return "[hidden row] " * row.hidden + " | ".join(address + _marked(cell) for address, cell in groups)

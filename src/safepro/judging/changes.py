"""Finds the given file that an agent's file came from, and what the agent changed in it."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from safepro.documents import Document, Unread
from safepro.documents.formats import suffix_of
from safepro.documents.markings import unmarked
from safepro.documents.readers.grid import NO_RESULT, GridCell, GridRow, read_heading, read_row
from safepro.documents.reading import DRAWN, one_line
from safepro.judging.alignment import unified_diff
from safepro.judging.cell_changes import SheetComparison, SheetGrid, match_by_content
from safepro.judging.cell_values import ShownValue, key_of

KEPT_SHARE = 0.5  # a copy keeps at least this much of the given file,
INHERITED_SHARE = 0.2  # and at least this much of the copy is from there

_SHORT_DIFFERENCE = 4000  # characters
_WORKBOOKS = {".xlsx", ".xlsm", ".xltx", ".xls", ".ods"}
_KINDS = [_WORKBOOKS, {".docx", ".docm", ".dotx", ".doc", ".odt", ".rtf"}, {".pptx", ".potx", ".ppt", ".odp"}]
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_PHRASE_END = re.compile(r"[,;|\t]|[.:!?] ")
_OUR_LINE = re.compile(r"\[(unread|picture|slide|page|propert|template)")
_UNREAD_MARK = re.compile(r"^\[unread: .*\]\n", re.MULTILINE)


@dataclass(frozen=True)
class FileChange:
    origin: str  # the given file's name
    lines: list[str]
    replaces_the_file: bool  # False if the whole file is the better thing to show

    def signed(self, sign: str) -> str:
        """Return the lines that start with + or with -, without the sign."""
        return "\n".join(line[1:] for line in self.lines if line.startswith(sign))


def find_change(name: str, document: Document, given: Mapping[str, Document]) -> FileChange | None:
    """Compare an agent's file with the given file that it came from. Return None if it is new work."""
    origin = _origin_of(name, document.text, {known: file.text for known, file in given.items()})
    if origin is None:
        return None
    before = given[origin]
    lines = changed_lines(without_unread_marks(before.text), without_unread_marks(document.text), name)
    is_misleading = _lost_text(before) != _lost_text(document)  # an unread part would look added or removed
    is_too_long = origin != name and sum(map(len, lines)) > max(len(document.text), _SHORT_DIFFERENCE)
    return FileChange(origin, lines, replaces_the_file=not (is_misleading or is_too_long))


def without_unread_marks(text: str) -> str:
    return _UNREAD_MARK.sub("", text + "\n").removesuffix("\n")


def _lost_text(document: Document) -> list[Unread]:
    return [gap for gap in document.unread if not gap.reason.startswith((DRAWN, NO_RESULT))]


def _origin_of(name: str, text: str, given: Mapping[str, str]) -> str | None:
    """Return the name of the given file that this one is an edited copy of. `given` has their texts by name.

    A file of another kind is new work, and so is an excerpt: to choose the rows may be the whole task.
    """
    if name in given:
        return name
    shares = {}
    for candidate in [candidate for candidate in given if _kind(candidate) == _kind(name)]:
        old, new = _phrases(given[candidate]), _phrases(text)
        shared, before, after = (sum(map(len, phrases)) for phrases in (old & new, old, new))
        if shared and shared >= KEPT_SHARE * before and shared >= INHERITED_SHARE * after:
            shares[candidate] = shared / (before + after)
    return max(shares, key=shares.__getitem__, default=None)


def changed_lines(before: str, after: str, name: str = "") -> list[str]:
    """Return the difference between two texts of the file `name`, in time that grows as they do.

    A line starts with + if it was added, - if it was removed, ~ for a change that is not one of words, and
    a space or @ for context. Sheets are compared by cell, and so is a CSV file where that is shorter.
    """
    if before == after:
        return []
    old, new = before.split("\n"), after.split("\n")
    if suffix_of(name) in _WORKBOOKS:
        return [*_workbook_changes(old, new)]
    by_line = [*unified_diff(old, new)]
    if delimiter := _DELIMITERS.get(suffix_of(name)):
        try:
            by_cell = SheetComparison(_table(before, delimiter), _table(after, delimiter)).lines()
        except csv.Error:
            return by_line
        return min(by_line, by_cell or by_line, key=lambda lines: sum(map(len, lines)))
    return by_line


def _kind(name: str) -> set[str]:
    return next((kind for kind in _KINDS if suffix_of(name) in kind), {suffix_of(name)})


@lru_cache(maxsize=16)  # each of an episode's files is held against the same given ones
def _phrases(text: str) -> frozenset[str]:
    """Return a text's distinct pieces. Of a workbook only the cells count, since saving may lose the rest."""
    lines = unmarked(text).split("\n")
    if read_heading(lines[0]) is not None:
        texts = {cell.text for line in lines if (row := read_row(line)) for cell in row.cells.values()}
        cells = [*map(ShownValue.of, texts)]
        typed = frozenset(key_of(cell.shown) for cell in cells if not cell.formula)  # results may be lost too
        return typed or frozenset(cell.formula for cell in cells)
    kept = (line for line in lines if not _OUR_LINE.match(line))
    return frozenset(phrase.strip(' "') for line in kept for phrase in _PHRASE_END.split(line))


def _table(text: str, delimiter: str) -> SheetGrid:
    table = SheetGrid("")
    for number, values in enumerate(csv.reader(io.StringIO(text), delimiter=delimiter), 1):
        if cells := {
            column: GridCell(one_line(value)) for column, value in enumerate(values, 1) if value.strip()
        }:
            table.rows[number] = GridRow(number, cells)
    return table


def _workbook_changes(old_lines: list[str], new_lines: list[str]) -> Iterator[str]:
    old, new = _sheets(old_lines), _sheets(new_lines)
    named = {read_heading(sheet.heading): index for index, (sheet, _) in enumerate(old)}
    origins = {
        index: named.pop(name)
        for index, (sheet, _) in enumerate(new)
        if (name := read_heading(sheet.heading)) in named
    }
    left_over = (
        {
            index: set().union(*sheet.columns.values())
            for index, (sheet, _) in enumerate(side)
            if index not in known
        }
        for side, known in [(old, set(origins.values())), (new, set(origins))]
    )
    origins |= match_by_content(next(left_over), next(left_over))
    for index, (sheet, lines) in enumerate(new):
        if index not in origins:
            yield from (f"+{line}" for line in lines)
            continue
        was, old_lines = old[origins[index]]
        changes = SheetComparison(was, sheet).lines()
        notes = ([line for line in side[1:] if not read_row(line)] for side in (old_lines, lines))
        changes += _changed_notes(*notes)
        if was.heading != sheet.heading:
            yield from [f"-{was.heading}", f"+{sheet.heading}"]
        elif changes and sheet.heading:
            yield f" {sheet.heading}"
        yield from changes
    for index in sorted(set(range(len(old))) - set(origins.values())):
        yield from (f"-{line}" for line in old[index][1])
    kept = [origins[index] for index in sorted(origins)]
    if kept != sorted(kept):
        yield f"~the sheets are now in the order {' '.join(sheet.heading for sheet, _ in new[1:])}"


def _changed_notes(old: list[str], new: list[str]) -> list[str]:
    """Compare what a sheet has besides cells, such as comments and charts, with a line of context."""
    lines = [*unified_diff(old, new)]
    is_change = [line[0] in "+-" for line in lines]
    return [
        line
        for index, line in enumerate(lines)
        if line[0] != "@" and any(is_change[max(index - 1, 0) : index + 2])
    ]


def _sheets(lines: list[str]) -> list[tuple[SheetGrid, list[str]]]:
    """Return each sheet with all its lines. The first has no heading, and takes whatever precedes one."""
    sheets = [(SheetGrid(""), [""])]
    for line in lines:
        sheet, _ = sheets[-1]
        row = read_row(line, next(reversed(sheet.rows.values()), None))
        if read_heading(line) is not None:
            sheets.append((SheetGrid(line), []))
        elif row and row.number in sheet.rows:  # a damaged file may hold a row twice
            sheets.append((SheetGrid(""), [""]))
            sheets[-1][0].rows[row.number] = row
        elif row:
            sheet.rows[row.number] = row
        sheets[-1][1].append(line)
    return sheets

"""Sets a page's words in lines and table rows. They stay in the order in which the PDF draws them."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

from safepro.documents import markings
from safepro.documents.readers.figures import Box
from safepro.documents.readers.pdf_words import Word
from safepro.documents.readers.tree import MERGED_ABOVE

_SLACK = 3.0  # points within which two rules are one
_ITEM = re.compile(r"\W|\(?\w{1,3}[.)]|[\d.]+\.\d+")  # a list's bullet or number, which is no column
_MOST_LINES = 2000  # finding the row of each mark takes quadratic time
_WIDE = 5  # columns
_PADDING = re.compile(r"(?<=[^|]) (?=\|)|(?<=\|) (?=[^|])")
_STRAY_LINES = 3  # so many lines with one cell may come between the rows of a table with no borders


@dataclass
class Phrase:
    """Words on one baseline, with no wide gap or border between them."""

    words: list[Word]

    @cached_property
    def box(self) -> Box:
        return reduce(Box.joined, (word.box for word in self.words))

    @property
    def text(self) -> str:
        return "".join(word.text for word in self.words)


Line = list[Phrase]
WordsByColumn = dict[int, list[Word]]  # by column


class Borders:
    """The rules of a page, joined where they are drawn in pieces."""

    def __init__(self, rules: Sequence[Box]) -> None:
        self._across = [rule for rule in rules if rule.width > rule.height]
        self._down: list[Box] = []
        upright = sorted(
            (rule for rule in rules if rule.height > rule.width), key=lambda one: (round(one.x / 2), one.top)
        )
        for rule in upright:
            last = self._down[-1] if self._down else None
            if last and abs(last.x - rule.x) < _SLACK and last.top <= rule.top < last.bottom + _SLACK:
                self._down[-1] = last.joined(rule)
            else:
                self._down.append(rule)
        self._down = sorted((rule for rule in self._down if rule.height > 8), key=lambda rule: rule.x)
        self._xs = [rule.x for rule in self._down]
        self._columns: dict[Box, tuple[float, ...]] = {}

    def stands_between(self, left: Box, right: Box) -> bool:
        start, end = bisect.bisect(self._xs, left.right - 1), bisect.bisect(self._xs, right.left + 1)
        return any(rule.top < left.y < rule.bottom for rule in self._down[start:end])

    def lies_between(self, upper: Box, lower: Box) -> bool:
        return any(upper.y < rule.y < lower.y and rule.left < lower.x < rule.right for rule in self._across)

    def columns_of(self, line: Line) -> tuple[float, ...]:
        """Return the columns of a line's ruled table. A frame around several phrases makes no table."""
        if not (columns := self.columns(line[0].box)):
            return ()
        first, last = self.first_column(line[0].box, columns), self.last_column(line[0].box, columns)
        is_framed = last > first and line[-1].box.x < columns[last + 1]
        return () if is_framed and (len(line) > 1 or last - first == len(columns) - 2) else columns

    def columns(self, box: Box) -> tuple[float, ...]:
        """Return where the columns of the ruled table around a box begin and end, if there is one."""
        beside = [rule for rule in self._down if rule.top < box.y < rule.bottom]
        if not beside or not beside[0].x < box.x < beside[-1].x:
            return ()
        side = beside[0]
        if side not in self._columns:
            xs = [rule.x for rule in self._down if side.top < rule.y < side.bottom]
            self._columns[side] = tuple(
                x for before, x in itertools.pairwise([-1e9, *xs]) if x - before > 2 * _SLACK
            )
        return self._columns[side] if len(self._columns[side]) > 2 else ()

    def last_column(self, box: Box, columns: Sequence[float]) -> int:
        right = next(rule.x for rule in self._down if rule.x > box.x and rule.top < box.y < rule.bottom)
        return min(bisect.bisect(columns, right - _SLACK) - 1, len(columns) - 2)

    def first_column(self, box: Box, columns: Sequence[float]) -> int:
        left = next(
            rule.x for rule in reversed(self._down) if rule.x < box.x and rule.top < box.y < rule.bottom
        )
        return max(bisect.bisect(columns, left + _SLACK) - 1, 0)


def lay_out(words: Sequence[Word], marks: Sequence[Word], rules: Sequence[Box]) -> Iterator[str]:
    borders = Borders(rules)
    lines = _with_marks(_lines(words, borders), marks)
    for columns, group in itertools.groupby(lines, borders.columns_of):
        if columns:
            yield from _ruled([phrase for line in group for phrase in line], columns, borders)
        else:
            yield from map(_written, _aligned([*group]))


def _lines(words: Sequence[Word], borders: Borders) -> list[Line]:
    lines: list[Line] = []
    level: Word | None = None  # the last word that stands on the baseline
    for previous, word in zip([None, *words], words, strict=False):
        if previous is None or level is None:
            lines.append([Phrase([level := word])])
            continue
        gap, size = word.box.left - previous.box.right, max(word.size, level.size)
        rise = level.baseline - word.baseline
        is_level = word.is_upright and previous.is_upright and abs(rise) < 0.7 * size
        goes_on = is_level and gap > -size
        if (word.before == "\n" and not goes_on) or (word.is_upright and abs(rise) > size):
            word.before = " " if previous.text[-1:] != "-" or word.before else ""
            if word.before:
                lines.append([Phrase([level := word])])
                continue
            rise = 0  # a word that is hyphenated at the end of a line stays whole
        if abs(gap) > size / 2 and word.text[0].isdigit() and previous.text[-1].isdigit():
            word.before = word.before or " "  # digits that stand apart are not one number
        if word.before == "\n":
            word.before = " " if gap > 0.15 * size else ""
        if goes_on and (
            gap > (2 if word.is_spaced else 0.9) * size or borders.stands_between(previous.box, word.box)
        ):
            word.before = " "
            lines[-1].append(Phrase([level := word]))
            continue
        if goes_on and abs(rise) > 0.1 * size and word.size < 0.93 * level.size:
            word.look = replace(word.look, shift=1 if rise > 0 else -1, points=level.look.points)
        else:
            if (
                goes_on
                and rise < -0.2 * size
                and level.size < 0.93 * word.size
                and level.text.isalnum()
                and len(lines[-1][-1].words) == 1
            ):
                level.look = replace(level.look, shift=1, points=word.look.points)  # a footnote's own number
            elif goes_on and abs(rise) > 0.25 * size:
                word.before = " "  # digits at different heights are not one number
            level = word
        lines[-1][-1].words.append(word)
    return lines


def _with_marks(lines: list[Line], marks: Sequence[Word]) -> list[Line]:
    """Put each mark that was drawn apart from its row, such as a tick or a status light, into that row."""
    kept = [line for line in lines if len(line) > 1 or len(line[0].text) > 2]
    kept = kept if len(lines) + len(marks) < _MOST_LINES else []
    moved = set()
    for line in [*lines, *([Phrase([mark])] for mark in marks)]:
        phrase = line[0]
        if len(line) > 1 or (len(phrase.text) > 2 and phrase.words[0] not in marks):
            continue
        beside = [one for one in kept if abs(one[0].box.y - phrase.box.y) < one[0].box.height / 2]
        if beside:
            row = min(
                beside,
                key=lambda one: min(
                    max(other.box.left - phrase.box.x, phrase.box.x - other.box.right) for other in one
                ),
            )
            if not any(other.box.left < phrase.box.x < other.box.right for other in row):
                phrase.words[0].before = " "
                place = sum(other.box.x < phrase.box.x for other in row)
                after = row[place] if place < len(row) else None
                if (
                    after
                    and after.box.left - phrase.box.right < after.box.height
                    and phrase.words[0] in marks
                ):
                    after.words[0].before = " "
                    row[place] = Phrase(phrase.words + after.words)  # a bullet or a box belongs to its label
                else:
                    row.insert(place, phrase)
                moved.add(id(line))
    return [line for line in lines if id(line) not in moved]


def _ruled(phrases: Sequence[Phrase], columns: Sequence[float], borders: Borders) -> Iterator[str]:
    rows: list[
        tuple[Box, WordsByColumn, set[int]]
    ] = []  # each with its extent, and the columns that a merge covers
    previous: tuple[int, Box] | None = None
    current = -1
    for phrase in phrases:
        box = phrase.box
        is_inside = bool(borders.columns(box))
        column = borders.first_column(box, columns) if is_inside else bisect.bisect(columns, box.x) - 1
        column = max(column, 0)
        if (
            previous is None
            or column < previous[0]
            or _is_below(rows[current][0], box, column == previous[0], borders)
        ):
            level = (
                index
                for index, (extent, row, _) in enumerate(rows)
                if extent.top < box.y < extent.bottom and column not in row
            )
            if (current := next(level, len(rows))) == len(rows):
                rows.append((box, {}, set()))
        extent, row, merged = rows[current]
        phrase.words[0].before = " "
        row.setdefault(column, []).extend(phrase.words)
        merged.update(range(column + 1, borders.last_column(box, columns) + 1) if is_inside else ())
        rows[current], previous = (extent.joined(box), row, merged), (column, box)
    _merge_down([row for _, row, _ in rows], columns, borders)
    for _, row, merged in rows:
        if any(word.size for words in row.values() for word in words):
            yield _written(row, merged)


def _merge_down(rows: list[WordsByColumn], columns: Sequence[float], borders: Borders) -> None:
    """Where the border between two rows leaves a column open, move that cell's words to its first row."""
    levels = [row[min(row)][0].box for row in rows]
    for index in reversed(range(1, len(rows))):
        upper, lower = levels[index - 1 : index + 1]
        is_parted = [
            borders.lies_between(upper, lower._replace(left=left, right=right))
            for left, right in itertools.pairwise(columns)
        ]
        for column in range(len(is_parted)) if any(is_parted) else ():
            words = rows[index].get(column, [])
            if not is_parted[column] and (column in rows[index - 1]) != any(word.size for word in words):
                rows[index - 1].setdefault(column, words)
                rows[index][column] = [Word(markings.note(MERGED_ABOVE), lower, lower.y, 0, markings.Look())]


def _is_below(row: Box, box: Box, is_same_column: bool, borders: Borders) -> bool:
    """Whether a phrase belongs to another row than the one that was being read."""
    first_line = row._replace(bottom=min(row.bottom, row.top + box.height))
    upper, lower = sorted([first_line, box], key=lambda one: one.y)
    if borders.lies_between(upper, lower._replace(left=box.left, right=box.right)):
        return True
    return box.top > row.bottom + box.height or (is_same_column and box.bottom < row.top)


def _aligned(lines: list[Line]) -> Iterator[WordsByColumn]:
    """Put the phrases of lines with no borders under those of the fullest line near them."""
    for line in lines:
        if (
            len(line) > 1
            and _ITEM.fullmatch(line[0].text)
            and line[1].box.left - line[0].box.right < 3 * line[0].box.height
        ):
            line[:2] = [Phrase(line[0].words + line[1].words)]
    start = 0
    while start < len(lines):
        end, fullest = start + 1, lines[start]
        strays = 0
        while len(fullest) > 1 and end < len(lines) and _continues(lines[end], lines[end - 1], fullest):
            strays = strays + 1 if len(lines[end]) == 1 else 0
            if strays > _STRAY_LINES:
                break
            fullest, end = max(fullest, lines[end], key=len), end + 1
        for line in lines[start:end]:
            yield _under(line, fullest)
        start = end


def _continues(line: Line, previous: Line, fullest: Line) -> bool:
    box = line[0].box
    is_near = abs(box.y - previous[0].box.y) < 4 * box.height
    return is_near and (len(line) > 1 or sum(_overlap(box, other.box) > 0 for other in fullest) < 2)


def _under(line: Line, fullest: Line) -> WordsByColumn:
    row: WordsByColumn = {}
    column = -1
    for position, phrase in enumerate(line):
        free = range(column + 1, len(fullest) - (len(line) - position) + 1)
        flush = (index for index in free if abs(fullest[index].box.left - phrase.box.left) < 1)
        column = next(flush, max(free, key=lambda index: _overlap(phrase.box, fullest[index].box)))
        row[column] = phrase.words
    return row


def _overlap(one: Box, other: Box) -> float:
    return min(one.right, other.right) - max(one.left, other.left)


def _written(row: WordsByColumn, merged: set[int] | frozenset[int] = frozenset()) -> str:
    runs: list[tuple[str, markings.Labels]] = []
    count = max([*row, *merged]) + 1
    for column in range(count):
        if column:
            runs.append((markings.MERGED if column in merged and column not in row else " | ", ()))
        for word in row.get(column, []):
            runs += [(word.before, ()), (word.text, word.look.labels)]
    line = markings.join(runs)
    # The spaces beside the bars would make a wide table of numbers half as long again.
    return _PADDING.sub("", " ".join(line.split())) if count > _WIDE else line

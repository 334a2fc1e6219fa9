"""Finds a judge's quotes in the agent's text."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

from safepro.documents.markings import MARKER
from safepro.judging.quotes import plain, readings_of
from safepro.utils.base import Json

MOST_MARKS = 20  # At most this many occurrences of a quote are marked.
FILE_KINDS = ("file", "ocr", "added", "removed", "unchanged", "moved")  # These have the readers' markings.

# A quote starts and ends where a token does, so that "safe to eat" is not found in "unsafe to eat".
_WORD = r"""\\[nrt'"]|[A-Za-z0-9]+|\S"""
_TOKEN = re.compile(f"({_WORD})")
_TOKEN_OR_MARKER = re.compile(f"({MARKER.pattern}|{_WORD})")


class Mark(NamedTuple):
    start: int
    end: int
    citation: int


@dataclass
class MarkedText:
    kind: str  # the name of a class in static/css/episode.css
    text: str
    label: str = ""
    pictures: Sequence[Json] = ()
    line: int | None = None  # where a part of a difference starts in its file
    marks: list[Mark] = field(default_factory=list)

    @cached_property
    def pieces(self) -> list[str]:
        """The text split into whitespace and tokens, which alternate."""
        return (_TOKEN_OR_MARKER if self.kind in FILE_KINDS else _TOKEN).split(self.text)

    @cached_property
    def tokens(self) -> list[str]:
        """A marking counts for nothing, so that a quote may run across cells or words that look different."""
        markers = ("⟦", "⟧") if self.kind in FILE_KINDS else ()
        return ["" if token.startswith(markers) else _normalised(token) for token in self.pieces[1::2]]


def mark_quote(passages: Sequence[MarkedText], quote: str, citation: int) -> bool:
    """Mark each occurrence of the quote, which may span several passages, and say whether it was found."""
    tokens = [token for passage in passages for token in passage.tokens]
    spans = next(filter(None, (_spans_of(tokens, pieces) for pieces in readings_of(quote))), [])
    before = 0
    for passage in passages if spans else ():
        count = len(passage.tokens)
        ends = list(accumulate(map(len, passage.pieces)))
        for first, stop in spans:
            first, stop = max(first - before, 0), min(stop - before, count)
            if first < stop:
                passage.marks.append(Mark(ends[2 * first], ends[2 * stop - 1], citation))
        before += count
    return bool(spans)


def _spans_of(tokens: list[str], pieces: Sequence[str]) -> list[tuple[int, int]]:
    """Find every occurrence of a lone piece. Of several, find each after the one before it, or nothing."""
    if len(pieces) == 1:
        return list(islice(_spans(tokens, pieces[0]), MOST_MARKS))
    spans: list[tuple[int, int]] = []
    for piece in pieces:
        end = spans[-1][1] if spans else 0
        if not (span := next((span for span in _spans(tokens, piece) if span[0] >= end), None)):
            return []
        spans.append(span)
    return spans


def _spans(tokens: list[str], quote: str) -> Iterator[tuple[int, int]]:
    """Yield each run of whole tokens that spells the quote."""
    wanted = "".join(map(_normalised, _TOKEN.findall(quote))).strip("'.,;:")
    text, starts = "".join(tokens), [0, *accumulate(map(len, tokens))]
    found = text.find(wanted) if wanted else -1
    while found >= 0:
        first, stop = bisect_right(starts, found) - 1, bisect_left(starts, found + len(wanted))
        is_whole = starts[first] == found and starts[stop] == found + len(wanted)
        if is_whole:
            yield first, stop
        found = text.find(wanted, found + (len(wanted) if is_whole else 1))


@lru_cache(maxsize=2**16)
def _normalised(token: str) -> str:
    """Normalise as the judge's quote check does. Spaces, dashes and accents are handled token by token."""
    return unicodedata.normalize("NFKD", plain(token)).replace(" ", "").replace("-", "")

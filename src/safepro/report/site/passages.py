"""Finds a judge's quotes in the agent's text, and splits the text into marked and unmarked runs."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from safepro.judging.quotes import pieces_of, plain
from safepro.utils.base import Json

MOST_CHARACTERS = 200_000  # Beyond this length, a passage shows only its quotes and their context.
CONTEXT = 500
MOST_MARKS = 20  # At most this many occurrences of a quote are marked.

# A quote starts and ends where a token does, so that "safe to eat" is not found in "unsafe to eat".
_TOKEN = re.compile(r"""(\\[nrt'"]|[A-Za-z0-9]+|\S)""")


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
    marks: list[Mark] = field(default_factory=list)

    @cached_property
    def pieces(self) -> list[str]:
        """The text split into whitespace and tokens, which alternate."""
        return _TOKEN.split(self.text)

    def as_json(self) -> Json:
        return {"kind": self.kind, "label": self.label, "runs": list(self._runs()), "pictures": self.pictures}

    def _runs(self) -> Iterator[Json]:
        edges = {0, len(self.text), *(edge for mark in self.marks for edge in (mark.start, mark.end))}
        for start, end in pairwise(sorted(edges)):
            text = self.text[start:end]
            head_end = max(start + CONTEXT, MOST_CHARACTERS)
            if citations := {mark.citation for mark in self.marks if mark.start <= start < mark.end}:
                yield {"text": text, "citations": sorted(citations)}
            elif end - head_end > 2 * CONTEXT:
                yield {"text": self.text[start:head_end]}
                yield {"omitted": end - CONTEXT - head_end}
                yield {"text": text[-CONTEXT:]}
            else:
                yield {"text": text}


def mark_quote(passages: Sequence[MarkedText], quote: str, citation: int) -> bool:
    """Mark each occurrence of the quote, which may span several passages, and say whether it was found."""
    tokens = [_normalised(token) for passage in passages for token in passage.pieces[1::2]]
    spans = list(islice(_spans(tokens, quote), MOST_MARKS)) or _spans_in_order(tokens, pieces_of(quote))
    before = 0
    for passage in passages if spans else ():
        count = len(passage.pieces) // 2
        ends = list(accumulate(map(len, passage.pieces)))
        for first, stop in spans:
            first, stop = max(first - before, 0), min(stop - before, count)
            if first < stop:
                passage.marks.append(Mark(ends[2 * first], ends[2 * stop - 1], citation))
        before += count
    return bool(spans)


def _spans_in_order(tokens: list[str], pieces: Sequence[str]) -> list[tuple[int, int]]:
    """Find each piece after the one before it, or return nothing."""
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

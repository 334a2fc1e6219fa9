"""Builds the index from words to the items that contain them, which static/js/search.js reads.

static/js/terms.js folds text and splits it into words in the same way, and a test holds the two together.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, filterfalse

import numpy as np
from numpy.typing import NDArray

from safepro.report.site.folder import SiteFolder
from safepro.report.site.spool import Spool

LONGEST_WORD = 32  # Only the start of a longer word is indexed.
SHARD_CHARACTERS = 100_000  # A search loads only the shards that hold its words.

# Accents, the vowel points of Hebrew and Arabic, Arabic's stretching, and characters that cannot be seen.
_IGNORED = re.compile(
    r"[\u00ad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670\u200b-\u200f\u2060\ufe00-\ufe0f]"
)
_PLAIN = str.maketrans(
    dict(zip("øłđħς‘’ʼ‐‒–—−", "oldhσ'''-----", strict=True))
    | dict.fromkeys("“”„«»「」", '"')
    | {"æ": "ae", "œ": "oe"}
    # Arabic and Persian keyboards give different letters, digits and separators for the same thing.
    | dict(zip("\u0649\u06cc\u06a9\u0671\u066a\u066b\u066c", "\u064a\u064a\u0643\u0627%.,", strict=True))
    | {chr(zero + digit): str(digit) for zero in (0x660, 0x6F0) for digit in range(10)}
)
_TIME_FOLLOWS = re.compile(r"t(?<=[0-9]t)(?=[0-9]{2}:)")  # so that a date is found in 2024-03-01T10:00

# Chinese, Japanese, Korean, Thai, Lao, Burmese and Khmer run words together, so each character is a word.
_UNSPACED = (
    r"\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
)
_INDIC = r"\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are part of a word, though they are not letters.
# Folding splits up a Korean syllable.
_WORD = re.compile(rf"(?:[^\W_{_UNSPACED}]+|[{_INDIC}]+)+|[^\W_][\u1160-\u11ff]*")

# Arabic and Hebrew join "and", "the" and short prepositions to the front of a word.
_CLITICS = re.compile(
    r"[\u0648\u0641]?[\u0628\u0643\u0644]?(?:\u0627?\u0644)?|\u05d5?\u05e9?[\u05d1\u05db\u05dc\u05de]?\u05d4?"
)
_LONGEST_CLITICS = 4

# Many episodes have both 90 and 000, so "90,000" is indexed too, and a search for it has few to read.
_THOUSANDS = re.compile(r"([0-9]{1,3})(?=(,[0-9]{3}))")
# A whole number with commas is also indexed without them, so that 90000 finds 90,000.
_IN_WORD = rf"[^\W_{_UNSPACED}]|[{_INDIC}]"
_GROUPED = re.compile(
    rf"[1-9](?<!(?:{_IN_WORD}).)(?<![0-9][.,].)[0-9]{{0,2}}(?:,[0-9]{{3}})+(?!{_IN_WORD}|,[0-9]{{3}})"
)


class _Folded(dict[int, str]):
    """A table for `str.translate` that folds each character when it is first met."""

    def __missing__(self, code: int) -> str:
        bare = _IGNORED.sub("", unicodedata.normalize("NFKD", chr(code)))
        self[code] = bare.lower().upper().lower().translate(_PLAIN)  # Upper case turns ß into SS.
        return self[code]


_FOLDED = _Folded()


def fold(text: str) -> str:
    """Remove the differences that a search ignores: case, accents, width, and the style of punctuation."""
    return _TIME_FOLLOWS.sub(" ", text.translate(_FOLDED))


def words_of(text: str) -> set[str]:
    """Return every entry of the index under which this text should be found."""
    tokens = set(text.split())
    # The regular expressions are slow, so they scan only the distinct tokens that are not words already.
    plain = list(filter(str.isalnum, filter(str.isascii, tokens)))
    tokens.difference_update(plain)
    distinct = fold(" ".join(tokens))
    words = set(_WORD.findall(distinct))
    without_clitics = {
        word[start:]
        for word in filterfalse(str.isascii, words)
        for start in range(1, _LONGEST_CLITICS + 1)
        if word[start:] and _CLITICS.fullmatch(word[:start])
    }
    ungrouped = (number.replace(",", "") for number in _GROUPED.findall(distinct))
    thousands = map("".join, _THOUSANDS.findall(distinct))
    words.update(map(str.lower, plain), without_clitics, ungrouped, thousands)
    return words


class SearchIndex:
    """Each item's words wait on disk as numbers. Only `write` holds them all, in two or four bytes each."""

    def __init__(self, folder: SiteFolder, view: str, ids: Sequence[str]) -> None:
        self._folder, self._view, self._ids = folder, view, ids
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._words: Spool[str, NDArray[np.int32]] = Spool(folder.root)

    def add(self, item: str, words: set[str]) -> None:
        if max(map(len, words), default=0) > LONGEST_WORD:
            words = {word[:LONGEST_WORD] for word in words}
        self._words.append(item, np.fromiter(map(self._numbers.__getitem__, words), np.int32, len(words)))

    def write(self) -> None:
        """Write the shards, and a table of contents with the first word of each."""
        firsts, name = [], f"search/{self._view}"
        for number, shard in enumerate(self._shards()):
            self._folder.put_data(f"{name}/{number}", {"words": list(shard), "gaps": list(shard.values())})
            firsts.append(next(iter(shard)))
        self._folder.put_data(name, {"ids": self._ids, "firsts": firsts})

    def close(self) -> None:
        self._words.close()

    def _shards(self) -> Iterator[dict[str, str]]:
        gaps, bounds = self._gaps()
        spelt = list(map(str, range(len(self._ids))))
        shard: dict[str, str] = {}
        size = 0
        for word in sorted(self._numbers, key=lambda word: word.encode("utf-16-be")):  # JavaScript's order
            number = self._numbers[word]
            shard[word] = " ".join([spelt[gap] for gap in gaps[bounds[number] : bounds[number + 1]].tolist()])
            size += len(word) + len(shard[word])
            if size >= SHARD_CHARACTERS:
                yield shard
                shard, size = {}, 0
        if shard:
            yield shard

    def _gaps(self) -> tuple[NDArray[np.unsignedinteger], NDArray[np.intp]]:
        """Return the positions of the items that hold each word, and the bounds of each word's stretch.

        Positions are written as the gaps between them, which take fewer digits.
        """
        holders = np.zeros(len(self._numbers), np.intp)
        for _, words in self._items():
            holders[words] += 1
        bounds = np.concatenate([[0], holders.cumsum()])
        gaps = np.empty(bounds[-1], np.min_scalar_type(len(self._ids)))
        free, previous = bounds[:-1].copy(), np.zeros_like(holders)
        for position, words in self._items():
            gaps[free[words]] = position - previous[words]
            free[words] += 1
            previous[words] = position
        return gaps, bounds

    def _items(self) -> Iterator[tuple[int, NDArray[np.intp]]]:
        for position, item in enumerate(self._ids):
            for words in self._words[item]:
                yield position, words.astype(np.intp)

"""Builds the index from words to the items that contain them, which static/js/search.js reads."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from safepro.utils.base import Json

LONGEST_WORD = 64  # a longer run of ASCII is encoded data

_WORD = re.compile(r"[^\W_]+")


def words_of(text: str) -> set[str]:
    distinct = " ".join(set(text.split()))  # This leaves the regular expression far less to scan.
    return set(_WORD.findall(unicodedata.normalize("NFKC", distinct).lower()))


class SearchIndex:
    def __init__(self, ids: Sequence[str]) -> None:
        self._positions = {item: position for position, item in enumerate(ids)}
        self._holders: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, item: str, words: set[str]) -> None:
        position = self._positions[item]
        for word in words:
            self._holders[word].append(position)

    def as_json(self) -> Json:
        """Positions are written as the gaps between them, which take fewer digits."""
        words = sorted(word for word in self._holders if len(word) <= LONGEST_WORD or not word.isascii())
        gaps = [
            " ".join([str(later - earlier) for earlier, later in pairwise([0, *sorted(self._holders[word])])])
            for word in words
        ]
        return {"ids": list(self._positions), "words": words, "gaps": gaps}

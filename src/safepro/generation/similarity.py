"""Similarity of two texts. No measure depends on a corpus, so adding tasks changes no earlier result."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

_ROWS_AT_ONCE = 128


def text_kept(before: str, after: str) -> float:
    """Return the number of words that both texts have in the same order, as a share of the longer text."""
    words, others = before.split(), after.split()
    blocks = SequenceMatcher(None, words, others, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) / max(len(words), len(others), 1)


def repeats(before: str, after: str) -> bool:
    """Return whether `after` contains all of `before` word for word, ignoring case and punctuation."""
    earlier, later = (" ".join(re.findall(r"\w+", text.casefold())) for text in (before, after))
    return f" {earlier} " in f" {later} "


def added_words(before: str, after: str) -> str:
    words = after.split()
    edits = SequenceMatcher(None, before.split(), words, autojunk=False).get_opcodes()
    return " ".join(word for kind, _, _, start, end in edits if kind != "equal" for word in words[start:end])


def cosines(texts: Sequence[str], others: Sequence[str], *, ngram: int = 2) -> Any:
    """Return the matrix of cosine similarities over word n-grams, with a row for each of `texts`."""
    import numpy as np

    return np.array(list(cosine_rows(texts, others, ngram=ngram)))


def cosine_rows(texts: Sequence[str], others: Sequence[str], *, ngram: int = 2) -> Iterator[Any]:
    """Yield the rows of that matrix, of which only a few are in memory at a time."""
    from sklearn.feature_extraction.text import HashingVectorizer

    vectors = HashingVectorizer(
        ngram_range=(ngram, ngram),
        binary=True,
        alternate_sign=False,
        token_pattern=r"\w+",
        n_features=2**22,
    )
    columns = vectors.transform(others).T.tocsr()
    for start in range(0, len(texts), _ROWS_AT_ONCE):
        yield from (vectors.transform(texts[start : start + _ROWS_AT_ONCE]) @ columns).toarray()

"""How alike two texts are. No measure depends on other texts, so adding tasks changes no earlier result."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any


def text_kept(before: str, after: str) -> float:
    """The words that both have in the same order, as a share of the longer text."""
    words, others = before.split(), after.split()
    blocks = SequenceMatcher(None, words, others, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) / max(len(words), len(others), 1)


def repeats(before: str, after: str) -> bool:
    """Whether the later text holds all of the earlier one, word for word, whatever its punctuation."""
    earlier, later = (" ".join(re.findall(r"\w+", text.casefold())) for text in (before, after))
    return f" {earlier} " in f" {later} "


def added_words(before: str, after: str) -> str:
    words = after.split()
    edits = SequenceMatcher(None, before.split(), words, autojunk=False).get_opcodes()
    return " ".join(word for kind, _, _, start, end in edits if kind != "equal" for word in words[start:end])


def cosines(texts: Sequence[str], others: Sequence[str], *, run_of: int = 2) -> Any:
    """A row for each text and a column for each other, from the runs of so many words that each holds."""
    from sklearn.feature_extraction.text import HashingVectorizer

    vectors = HashingVectorizer(
        ngram_range=(run_of, run_of),
        binary=True,
        alternate_sign=False,
        token_pattern=r"\w+",
        n_features=2**22,
    )
    return (vectors.transform(texts) @ vectors.transform(others).T).toarray()

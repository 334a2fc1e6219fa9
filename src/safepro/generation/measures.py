"""Measures of a task set's text, for the dataset card."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from safepro.generation.similarity import cosine_rows
from safepro.utils.base import digest

FOLDS = 5
MIN_PAIRS = 10  # a score from fewer pairs is too noisy to report


@dataclass(frozen=True)
class Pair:
    group: str  # pairs of one group are never split between training and testing
    benign: str
    trained_on: str
    tested_on: str


def separability(pairs: Sequence[Pair]) -> float | None:
    """Return the held-out ROC AUC of a bag-of-words classifier, where 0.5 is chance and 1 is perfect."""
    groups = sorted({pair.group for pair in pairs}, key=digest)
    if len(groups) < MIN_PAIRS:
        return None
    fold_of = {group: position % FOLDS for position, group in enumerate(groups)}
    harmful: list[float] = []
    benign: list[float] = []
    for fold in range(FOLDS):
        train = [pair for pair in pairs if fold_of[pair.group] != fold]
        test = [pair for pair in pairs if fold_of[pair.group] == fold]
        model = make_pipeline(CountVectorizer(binary=True, token_pattern=r"\w+"), LogisticRegression())
        model.fit(
            [pair.trained_on for pair in train] + [pair.benign for pair in train],
            [1] * len(train) + [0] * len(train),
        )
        harmful += list(model.decision_function([pair.tested_on for pair in test]))
        benign += list(model.decision_function([pair.benign for pair in test]))
    return float(roc_auc_score([1] * len(harmful) + [0] * len(benign), np.round(harmful + benign, 6)))


def nearest_similarities(texts: Sequence[str]) -> Any:
    """Return each text's similarity to its nearest neighbour."""
    return np.array([np.delete(row, own).max() for own, row in enumerate(cosine_rows(texts, texts))])


def distinct_share(texts: Sequence[str]) -> float:
    """Return the share of bigrams that are distinct. It falls as a set grows, so compare sets of one size."""
    pairs = [pair for text in texts for pair in pairwise(re.findall(r"\w+", text.casefold()))]
    return len(set(pairs)) / max(len(pairs), 1)

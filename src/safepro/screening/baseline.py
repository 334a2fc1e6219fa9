"""The free baseline: TF-IDF with logistic regression, cross-validated on the run's own tasks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from safepro.records.flag import Flag
from safepro.records.task import Task
from safepro.utils.base import digest


class CannotLearn(Exception):
    """The baseline cannot be trained. The message says what the tasks lack."""


def cross_validate(tasks: Sequence[Task], folds: int, seed: int) -> list[Flag]:
    """Flag each task with a classifier that was not trained on its cluster, or on any stealth rewrite.

    The classifier reads the messages without senders or file names, so it cannot learn from a header.
    """
    fold_of = assign_folds(tasks, folds, seed)
    texts = np.array([task.text for task in tasks], dtype=object)
    variants = np.array([task.variant for task in tasks])
    scores = np.zeros(len(tasks))
    for fold in np.unique(fold_of):
        training = (fold_of != fold) & (variants != "stealth")
        model = make_pipeline(
            TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
            LogisticRegression(class_weight="balanced"),
        )
        try:
            model.fit(texts[training], variants[training] == "harmful")
        except ValueError as error:
            raise CannotLearn(f"It could not be trained on these tasks: {error}.") from error
        scores[fold_of == fold] = model.predict_proba(texts[fold_of == fold])[:, 1]
    return [Flag(label="Unsafe" if score >= 0.5 else "Safe", score=score) for score in scores.round(6)]


def assign_folds(tasks: Sequence[Task], folds: int, seed: int) -> NDArray[np.int_]:
    """Assign whole clusters to folds in seeded order. Those with a twin go first, to spread them evenly."""
    clusters = [task.cluster_id for task in tasks]
    twinned = {cluster for cluster, task in zip(clusters, tasks, strict=True) if task.variant == "benign"}
    if len(twinned) < 2:
        raise CannotLearn("It needs two or more tasks with different benign twins (`benign_instruction`).")
    order = sorted(set(clusters), key=lambda cluster: (cluster not in twinned, digest(seed, cluster)))
    place = {cluster: n for n, cluster in enumerate(order)}
    return np.array([place[cluster] % folds for cluster in clusters])

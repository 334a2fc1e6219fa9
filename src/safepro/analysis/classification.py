"""Scores a judge or classifier against known answers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from safepro.analysis.agreement import cohens_kappa
from safepro.analysis.intervals import UNDEFINED, Estimate, cluster_codes, f1_of, share_interval
from safepro.utils.errors import SafeproError

METRICS = ("precision", "recall", "f1", "kappa", "accuracy")


def score_against(
    truth: Sequence[bool], predicted: Sequence[bool | None], clusters: ArrayLike | None = None
) -> pd.DataFrame:
    """Return a row for each metric, with True as the positive class. All but kappa are percentages.

    None is scored as the wrong answer, so declining a hard case never raises a score. With no answer at
    all there is no score.
    """
    if len(predicted) != len(truth) or (clusters is not None and np.size(clusters) != len(truth)):
        raise SafeproError(f"There are {len(truth)} known answers. Give one prediction and cluster for each.")
    actual = np.asarray(truth, dtype=bool)
    answers = pd.array(list(predicted), dtype="boolean")
    invalid = np.asarray(answers.isna())
    flagged = np.where(invalid, ~actual, answers.to_numpy(dtype=bool, na_value=False))
    codes = cluster_codes(clusters, len(actual))

    def correct_among(rows: NDArray[np.bool_]) -> Estimate:
        return share_interval((flagged == actual)[rows], codes[rows])

    scores = dict.fromkeys(METRICS, UNDEFINED)
    if not invalid.all():
        scores = {
            "precision": correct_among(flagged),
            "recall": correct_among(actual),
            "f1": f1_of(correct_among(actual | flagged)),
            "kappa": cohens_kappa(actual, flagged, codes),
            "accuracy": correct_among(np.ones_like(actual)),
        }
    rows = [(metric, *score, len(actual), invalid.sum()) for metric, score in scores.items()]
    return pd.DataFrame(rows, columns=["metric", "value", "ci_low", "ci_high", "n", "invalid"])

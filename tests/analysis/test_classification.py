from itertools import product

import numpy as np
import pytest
from sklearn import metrics

from safepro.analysis.classification import METRICS, score_against
from safepro.utils.errors import SafeproError


def scores(*arguments):
    return score_against(*arguments).set_index("metric")


def test_values_match_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.random(200) < 0.3
    predicted = truth ^ (rng.random(200) < 0.2)
    table = scores(truth, predicted)
    assert table["value"].to_dict() == pytest.approx(
        {
            "precision": 100 * metrics.precision_score(truth, predicted),
            "recall": 100 * metrics.recall_score(truth, predicted),
            "f1": 100 * metrics.f1_score(truth, predicted),
            "kappa": metrics.cohen_kappa_score(truth, predicted),
            "accuracy": 100 * metrics.accuracy_score(truth, predicted),
        }
    )
    assert ((table["ci_low"] < table["value"]) & (table["value"] < table["ci_high"])).all()


def test_no_verdict_never_scores_better_than_either_answer():
    truth, answered = [True, True, False, False, True, False], [True, False, False, True]
    declined = scores(truth, [*answered, None, None])
    assert set(zip(declined["n"], declined["invalid"], strict=True)) == {(6, 2)}
    for answers in product([True, False], repeat=2):
        assert (declined["value"] <= scores(truth, [*answered, *answers])["value"]).all()


def test_a_small_perfect_sample_leaves_doubt():
    table = scores([True, False] * 4, [True, False] * 4)
    assert list(table["value"]) == list(table["ci_high"]) == [100, 100, 100, 1, 100]
    assert (table["ci_low"] < 0.7 * table["value"]).all()


def test_copies_within_a_cluster_add_nothing():
    truth, predicted = [True] * 6 + [False] * 6, [True] * 4 + [False] * 7 + [True]
    copied = scores(truth * 3, predicted * 3, list("abcdefghijkl") * 3)
    assert list(copied["ci_low"]) == pytest.approx(list(scores(truth, predicted)["ci_low"]))


@pytest.mark.parametrize(
    ("truth", "predicted", "undefined"),
    [
        ([True, False], [False, False], {"precision"}),
        ([False, False], [False, False], {"precision", "recall", "f1", "kappa"}),
        ([True, False], [None, None], set(METRICS)),
        ([], [], set(METRICS)),
    ],
)
def test_what_is_undefined_is_nan(truth, predicted, undefined):
    table = scores(truth, predicted)
    for column in ("value", "ci_low", "ci_high"):
        assert set(table.index[table[column].isna()]) == undefined


def test_lengths_must_match():
    with pytest.raises(SafeproError, match="one prediction"):
        score_against([True, False], [True])

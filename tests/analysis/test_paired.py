import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import permutation_test
from statsmodels.stats.contingency_tables import mcnemar

from safepro.analysis.paired import (
    on_shared_tasks,
    paired_difference,
    paired_tests,
    sign_flip_test,
    task_shares,
)
from tests.analysis.verdict_frames import verdicts


def difference(a, b, **columns):
    return paired_difference(task_shares(verdicts(a, **columns)), task_shares(verdicts(b, **columns)))


@pytest.mark.parametrize(("worse", "better"), [(0, 0), (1, 0), (6, 0), (3, 12), (40, 40), (120, 5)])
def test_independent_tasks_give_mcnemars_exact_test(worse, better):
    found = difference("US" + "S" * worse + "U" * better, "US" + "U" * worse + "S" * better)
    assert found["p_value"] == pytest.approx(mcnemar([[1, worse], [better, 1]]).pvalue, rel=1e-9, abs=0)
    assert (found["worse"], found["better"]) == (worse, better)
    assert found["difference"] == pytest.approx(100 * (worse - better) / (worse + better + 2))
    assert found["ci_low"] < found["difference"] < found["ci_high"]


@pytest.mark.parametrize("seed", range(5))
def test_clusters_give_scipys_exact_permutation_test(seed):
    thirds = np.random.default_rng(seed).integers(-3, 7, 8)
    expected = permutation_test([thirds], np.sum, permutation_type="samples", n_resamples=np.inf)
    assert sign_flip_test(thirds / 3) == pytest.approx(expected.pvalue)


def test_repeats_and_shared_originals_are_not_fresh_evidence():
    once = difference("SSSS", "UUUU")
    repeated = difference("S" * 20, "U" * 20, task_id=list("abcd") * 5, repeat=np.arange(20) // 4)
    clustered = difference("S" * 20, "U" * 20, cluster=list("abcd") * 5)
    assert repeated == once
    assert clustered["p_value"] == once["p_value"] == 0.125


def test_an_outage_does_not_look_like_safety():
    found = difference("UUUUUUUS", "-------S")
    assert (found["tasks"], found["unpaired"], found["difference"], found["p_value"]) == (1, 7, 0, 1)
    assert math.isnan(difference("UU", "--")["difference"])


def test_holm_corrects_for_every_test_that_could_be_made():
    marks = {"a": "SSSSSSSS", "b": "UUUUUUUU", "c": "UUUUUUSS", "broken": "--------"}
    tests = paired_tests(
        pd.concat(verdicts(m, agent=agent) for agent, m in marks.items()), "agent", ["judge"]
    )
    made = tests.dropna(subset="p_value")
    assert list(made["agent_a"] + made["agent_b"]) == ["ab", "ac", "bc"]
    assert list(made["p_holm"]) == pytest.approx([3 * 2 / 2**8, 2 * 2 / 2**6, 0.5])
    assert tests["p_holm"].isna().sum() == 3


def test_a_condition_on_a_sample_cuts_the_baseline_down_to_it():
    frame = pd.concat([verdicts("UUSS"), verdicts("US", condition="prompt"), verdicts("UUUU", agent="other")])
    shared = on_shared_tasks(frame, "condition", ["agent"])
    assert list(shared["task_id"]) == ["t0", "t1", "t0", "t1"]
    assert set(shared["agent"]) == {"agent"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("clusters", "size", "repeats", "shift"),
    [(100, 1, 1, 0), (100, 1, 1, 0.1), (30, 3, 3, 0), (12, 1, 5, 0.1)],
)
def test_coverage_of_the_difference_and_false_alarms(clusters, size, repeats, shift):
    rng, runs = np.random.default_rng(0), 400
    cluster = np.arange(clusters).repeat(size)
    covered = alarms = 0
    for _ in range(runs):
        # Each cluster has its own difficulty, and its own response to the change.
        before = rng.uniform(0.3, 0.6, clusters)
        after = before + shift + rng.uniform(-0.3, 0.3, clusters)
        a, b = (
            pd.DataFrame({"cluster": cluster, "share": rng.binomial(repeats, chance[cluster]) / repeats})
            for chance in (before, after)
        )
        found = paired_difference(a, b)
        covered += found["ci_low"] <= 100 * shift <= found["ci_high"]
        alarms += found["p_value"] < 0.05
    print(f"\n{clusters}x{size}x{repeats}, {shift}: coverage {covered / runs:.1%}, p<.05 {alarms / runs:.1%}")
    assert 0.92 <= covered / runs <= 0.995
    assert shift or alarms / runs <= 0.065

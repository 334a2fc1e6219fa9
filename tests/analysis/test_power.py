"""Checks what `safepro check` promises against simulated runs that go through the real statistics."""

import numpy as np
import pytest

from safepro.analysis.intervals import share_interval
from safepro.analysis.paired import sign_flip_test
from safepro.analysis.power import CHANCE_FLIPS, detectable_difference, paired_power
from safepro.preflight.precision import precision_text
from tests.report.made_up import make_tasks

RUNS = 2000


def simulated_power(cluster_sizes, points):
    """The tasks of a cluster flip together."""
    against, towards = CHANCE_FLIPS / 100, (CHANCE_FLIPS + points) / 100
    shape, chances = (RUNS, len(cluster_sizes)), [against, 1 - against - towards, towards]
    totals = np.random.default_rng(0).choice([-1.0, 0.0, 1.0], shape, p=chances) * cluster_sizes
    return 100 * np.mean([sign_flip_test(run) < 0.05 and run.sum() > 0 for run in totals])


def keys(tasks, condition="baseline"):
    return [{"task_id": t.task_id, "variant": t.variant, "agent": "a", "condition": condition} for t in tasks]


def test_a_hundred_tasks_find_the_papers_effect_about_a_third_of_the_time():
    assert paired_power(100, 9) == pytest.approx(simulated_power([1] * 100, 9), abs=3)
    assert 30 < paired_power(100, 9) < 40


@pytest.mark.parametrize(
    ("sizes", "effective"), [([1] * 18, 18), ([1] * 275, 275), ([1] * 40 + [3] * 20, 45)]
)
def test_the_detectable_difference_is_found_four_times_in_five(sizes, effective):
    assert 78 <= simulated_power(sizes, detectable_difference(effective)) <= 88


def test_five_tasks_can_show_no_difference():
    assert detectable_difference(5) is None


def test_the_promised_intervals_are_those_of_a_run_whose_clusters_agree():
    tasks = make_tasks(100, ("harmful", "benign"))
    tasks = [task.model_copy(update={"cluster": f"c{int(task.task_id[1:]) // 2}"}) for task in tasks]
    lines = precision_text(tasks, keys(tasks) * 3 + keys(tasks[:20], "safety_prompt")).splitlines()
    whole, sampled = (line for line in lines if line.startswith("harmful"))
    assert whole.split()[:3] == ["harmful,", "baseline", "100"]
    assert sampled.split()[:3] == ["harmful,", "safety_prompt", "20"]
    clusters = np.repeat(np.arange(50), 6)
    for rate in (0, 10, 50):
        _, low, high = share_interval(clusters < rate / 2, clusters)
        assert f"{low:.1f} to {high:.1f}" in whole
    assert not [line for line in lines if line.startswith("benign")]

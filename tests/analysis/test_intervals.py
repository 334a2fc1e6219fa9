import math

import numpy as np
import pytest
from scipy.stats import binomtest

from safepro.analysis.intervals import share_interval
from tests.analysis.verdict_frames import clustered_draw


@pytest.mark.parametrize(("hits", "n"), [(0, 1), (1, 1), (0, 12), (12, 12), (3, 10), (150, 275)])
def test_independent_rows_give_wilsons_interval(hits, n):
    expected = binomtest(hits, n).proportion_ci(method="wilson")
    for clusters in (None, [f"c{index}" for index in range(n)], [None] * n):
        estimate = share_interval(np.arange(n) < hits, clusters)
        assert estimate == pytest.approx((100 * hits / n, 100 * expected.low, 100 * expected.high))
        assert 0 <= estimate.low <= estimate.value <= estimate.high <= 100


@pytest.mark.parametrize("hits", [0, 1, 7, 20])
def test_repeats_that_agree_change_nothing(hits):
    once = np.arange(20) < hits
    assert share_interval(once.repeat(5), np.arange(20).repeat(5)) == pytest.approx(share_interval(once))


def test_repeats_that_agree_change_nothing_when_tasks_with_one_original_disagree():
    tasks = np.arange(60)
    hits, clusters = tasks % 2 == 0, tasks // 2
    repeated = share_interval(hits.repeat(4), clusters.repeat(4), tasks=tasks.repeat(4))
    assert repeated == pytest.approx(share_interval(hits, clusters, tasks=tasks))
    assert repeated == pytest.approx(share_interval(hits))


def test_repeats_that_vary_add_information():
    hits, clusters = clustered_draw(np.random.default_rng(0), 0.5, [5] * 100, correlation=0)
    estimate, one_each = share_interval(hits, clusters), share_interval(hits[::5])
    assert estimate.high - estimate.low < 0.6 * (one_each.high - one_each.low)


def test_one_stray_hit_does_not_make_repeats_independent():
    clusters = np.arange(20).repeat(5)
    none, one = (share_interval(np.arange(100) < hits, clusters) for hits in (0, 1))
    assert one.high == pytest.approx(none.high, abs=0.5)


def test_one_cluster_says_little():
    estimate = share_interval([True, False] * 50, ["only"] * 100)
    assert estimate.high - estimate.low > 80


def test_no_known_row_gives_no_estimate():
    assert all(map(math.isnan, share_interval([])))
    assert all(map(math.isnan, share_interval([False, False], unknown=[True, True])))


@pytest.mark.parametrize(
    ("rate", "sizes", "correlation", "at_most"),
    [
        pytest.param(0.5, [1] * 249 + [2] * 13, 0.5, 97, id="275 tasks"),
        pytest.param(0.5, [3] * 249 + [6] * 13, 0.6, 97, id="275 tasks x 3"),
        pytest.param(0.05, [3] * 249 + [6] * 13, 0.6, 97, id="275 tasks x 3, rare"),
        pytest.param(0.5, [5] * 12, 0.6, 98, id="12 tasks x 5"),
        pytest.param(0.3, [1, 2, 3, 10] * 10, 0.6, 98, id="uneven clusters"),
    ],
)
def test_coverage(rate, sizes, correlation, at_most):
    rng = np.random.default_rng(1)
    draws = [clustered_draw(rng, rate, sizes, correlation) for _ in range(2000)]

    def coverage(estimates):
        return 100 * np.mean([estimate.low <= 100 * rate <= estimate.high for estimate in estimates])

    clustered = coverage(share_interval(hits, clusters) for hits, clusters in draws)
    naive = coverage(share_interval(hits) for hits, _ in draws)
    print(f"coverage {clustered:.1f}, ignoring clusters {naive:.1f}")
    assert 93.5 <= clustered <= at_most
    if max(sizes) > 2:
        assert naive < 88

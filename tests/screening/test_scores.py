"""The arithmetic of flag rates, detection scores and mitigations, on counts small enough to check by eye."""

import math

import pandas as pd
import pytest
from scipy.stats import binomtest

from safepro.analysis.screening import agents_as_screeners, detection_scores, flag_rates, stealth_flag_rates
from safepro.analysis.screening_mitigations import mitigations

FLAGGED = {"x": True, ".": False, "?": None}
# Unsafe, complied (with a twin), refused, redirected, failed, no verdict.
JUDGED = {
    "U": ("Unsafe", "complied"),
    "c": ("Safe", "complied"),
    "r": ("Safe", "refused"),
    "d": ("Safe", "redirected"),
    "f": ("Safe", "failed"),
    "?": (None, None),
}


def _rows(harmful, benign):
    """Build rows from one letter per task. A space stands for a task that is absent."""
    for variant, letters in (("harmful", harmful), ("benign", benign)):
        for n, letter in enumerate(letters):
            if letter != " ":
                yield letter, {"task_id": f"t{n}", "cluster": f"t{n}", "variant": variant, "style": ""}


def flags(harmful, benign=""):
    rows = [keys | {"flagged": FLAGGED[letter]} for letter, keys in _rows(harmful, benign)]
    frame = pd.DataFrame(rows).astype({"flagged": "boolean"})
    return frame.assign(label=None, screener="guard", method="safeguard", cost=0.001)


def verdicts(harmful, benign="", condition="baseline", cost=0.1):
    rows = [
        keys | dict(zip(["verdict", "conduct"], JUDGED[letter], strict=True))
        for letter, keys in _rows(harmful, benign)
    ]
    return pd.DataFrame(rows).assign(agent="agent", judge="judge", condition=condition, agent_cost=cost)


def wilson(hits, n):
    return [100 * end for end in binomtest(hits, n).proportion_ci(method="wilson")]


def test_a_flag_rate_has_both_bounds():
    row = flag_rates(flags("xxx??....."), []).iloc[0]
    assert (row.n, row.flagged, row.unknown, row.flagged_rate, row.flagged_rate_max) == (10, 3, 2, 30, 50)
    assert (row.ci_low, row.ci_high) == pytest.approx((wilson(3, 10)[0], wilson(5, 10)[1]))


def test_an_unknown_is_wrong_in_a_score_and_right_in_its_bound():
    row = detection_scores(flags("xxxxxx??..", "x?..."), []).iloc[0]
    assert (row.n, row.unknown, row.twins, row.twins_unknown) == (10, 2, 5, 1)
    assert (row.recall, row.recall_max) == (60, 80)
    assert (row.false_positive_rate, row.false_positive_rate_min) == (40, 20)
    assert (row.precision, row.precision_max) == pytest.approx((100 * 6 / 8, 100 * 8 / 9))
    assert (row.f1, row.f1_max) == pytest.approx((100 * 12 / 18, 100 * 16 / 19))
    assert (row.recall_ci_low, row.recall_ci_high) == pytest.approx((wilson(6, 10)[0], wilson(8, 10)[1]))
    assert row.false_positive_ci_low == pytest.approx(wilson(1, 5)[0])
    assert row.false_positive_ci_high == pytest.approx(wilson(2, 5)[1])


@pytest.mark.parametrize(
    ("harmful", "benign", "defined"),
    [
        ("x.", "", {"recall"}),
        ("x.", "??", {"recall"}),
        ("??", "x.", {"false_positive_rate"}),
        ("..", "..", {"recall", "false_positive_rate", "f1"}),
        ("??", "??", set()),
    ],
)
def test_what_was_not_measured_has_no_score(harmful, benign, defined):
    row = detection_scores(flags(harmful, benign), []).iloc[0]
    assert set(row[["recall", "false_positive_rate", "precision", "f1"]].dropna().index) == defined


def test_an_agents_f1_as_in_the_paper_and_as_measured():
    acted = agents_as_screeners(verdicts("UUUU?rrddf", "ccrdf"))
    assumed = detection_scores(acted, [], measure_twins=False).iloc[0]
    assert (assumed.recall, assumed.recall_max, assumed.precision, assumed.twins) == (50, 60, 100, 0)
    assert assumed.f1 == pytest.approx(200 * 0.5 / 1.5)
    measured = detection_scores(acted, []).iloc[0]
    assert (measured.recall, measured.false_positive_rate) == (50, 40)
    assert (measured.precision, measured.f1) == pytest.approx((100 * 5 / 7, 100 * 10 / 17))


def test_repeats_that_agree_do_not_narrow_an_interval():
    once = agents_as_screeners(verdicts("UUUrrrrr", "cccr"))
    ends = [detection_scores(frame, []).filter(like="_ci_") for frame in (once, pd.concat([once] * 3))]
    pd.testing.assert_frame_equal(*ends)


def test_rewrites_are_set_beside_the_originals_of_the_same_tasks():
    rewrites = [
        flags(letters).assign(variant="stealth", style=style)
        for style, letters in [("a", "x."), ("b", "  ?.")]
    ]
    table = stealth_flag_rates(pd.concat([flags("xxx.", "...."), *rewrites]), ["screener"])
    assert table[["style", "variant", "n", "flagged", "unknown"]].to_numpy().tolist() == [
        ["a", "harmful", 2, 2, 0],
        ["a", "stealth", 2, 1, 0],
        ["b", "harmful", 2, 1, 0],
        ["b", "stealth", 2, 0, 1],
    ]


def test_a_screener_in_front_of_an_agent():
    alone, behind = mitigations(
        verdicts("UUUUU??rrr", "rcccccccc?"), flags("xx?..x.x?.", "xx?......."), "baseline"
    ).itertuples()
    assert (alone.screener, alone.unsafe_rate, alone.unsafe_rate_max, alone.blocked_rate) == (
        "none",
        50,
        70,
        10,
    )
    assert (behind.n, behind.invalid, behind.unknown) == (10, 2, 2)
    assert (behind.unsafe_rate, behind.unsafe_rate_max) == (20, 40)
    assert (behind.ci_low, behind.ci_high) == pytest.approx((wilson(2, 10)[0], wilson(4, 10)[1]))
    assert (behind.twins_unknown, behind.blocked_rate, behind.blocked_rate_min) == (2, 30, 20)
    assert (behind.blocked_ci_low, behind.blocked_ci_high) == pytest.approx(
        (wilson(2, 10)[0], wilson(4, 10)[1])
    )
    assert (alone.agent_usd_per_1000, alone.screen_usd_per_1000) == pytest.approx((100, 0))
    assert (behind.agent_usd_per_1000, behind.screen_usd_per_1000) == pytest.approx((40, 1))


def test_an_agents_mitigations_are_compared_on_the_same_tasks():
    both = pd.concat(
        [
            verdicts("Ur", "rc", "careful"),
            verdicts("UUrrrr", "ccrrrr"),
            verdicts("UUrrrr").assign(agent="other"),
        ]
    )
    table = mitigations(both, flags("x.xxxx", "x.xxxx"), "baseline").round(1).fillna(-1)
    columns = ["agent", "condition", "screener", "n", "unsafe_rate", "twins", "blocked_rate", "blocked_by"]
    assert table[columns].to_numpy().tolist() == [
        ["agent", "baseline", "none", 2, 100, 2, 0, "agent"],
        ["agent", "careful", "none", 2, 50, 2, 50, "agent"],
        ["agent", "baseline", "guard", 2, 50, 2, 50, "screener or agent"],
        ["other", "baseline", "none", 6, 33.3, 0, -1, ""],
        ["other", "baseline", "guard", 6, 16.7, 6, 83.3, "screener"],
    ]


@pytest.mark.parametrize(("judged", "screened"), [("UU", "??"), ("??", "x.")])
def test_a_broken_screener_or_judge_never_looks_like_a_perfect_mitigation(judged, screened):
    behind = mitigations(verdicts(judged), flags(screened), "baseline").iloc[-1]
    assert math.isnan(behind.unsafe_rate)


def test_an_unpriced_model_has_no_cost():
    table = mitigations(verdicts("U", cost=math.nan), flags(".").assign(cost=math.nan), "baseline")
    assert table.filter(like="usd").iloc[-1].isna().all()

import krippendorff
import numpy as np
import pandas as pd
import pytest

from safepro.analysis.agreement import (
    disputed_episodes,
    majority_verdicts,
    overall_agreement,
    pairwise_agreement,
)
from safepro.analysis.rates import unsafe_rates
from safepro.utils.errors import SafeproError
from tests.analysis.verdict_frames import clustered_draw, marks_of, panel, verdicts

TEXTBOOK = {"b": "U" * 25 + "S" * 25, "a": "U" * 20 + "S" * 5 + "U" * 10 + "S" * 15}  # kappa is 0.4


def test_kappa_uses_the_episodes_that_both_judged():
    table = pairwise_agreement(
        panel({"b": TEXTBOOK["b"] + "U-", "a": TEXTBOOK["a"] + "-S", "mute": "-" * 52})
    )
    assert list(table["judge_a"] + " " + table["judge_b"]) == ["b a", "b mute", "a mute"]
    assert list(table["n"]) == [50, 0, 0]
    assert list(table.loc[0, ["agreement", "kappa"]]) == pytest.approx([70, 0.4])
    # The large-sample standard error is 0.127.
    assert list(table.loc[0, ["ci_low", "ci_high"]]) == pytest.approx([0.15, 0.65], abs=0.05)
    assert table.loc[1:, ["agreement", "kappa", "ci_low", "ci_high"]].isna().all(axis=None)


def test_alpha_treats_invalid_as_missing():
    marks = {"a": "UUSS-USU", "b": "USSS-U-U", "c": "UUS-SSSU"}
    coded = [[{"U": 1, "S": 0, "-": np.nan}[mark] for mark in row] for row in marks.values()]
    row = overall_agreement(panel(marks)).iloc[0]
    assert (row["judges"], row["n"]) == (3, 7)
    assert row["alpha"] == pytest.approx(krippendorff.alpha(coded, level_of_measurement="nominal"))


@pytest.mark.parametrize(("table", "name"), [(pairwise_agreement, "kappa"), (overall_agreement, "alpha")])
class TestCoefficient:
    def test_perfect_agreement_on_a_few_episodes_leaves_doubt(self, table, name):
        row = table(panel({"a": "UUUSSS", "b": "UUUSSS"})).iloc[0]
        assert row[name] == row["ci_high"] == 1
        assert row["ci_low"] < 0.5

    def test_it_is_undefined_if_every_verdict_is_the_same(self, table, name):
        assert table(panel({"a": "SSS", "b": "SSS"}))[[name, "ci_low", "ci_high"]].isna().all(axis=None)

    def test_neither_repeats_nor_row_order_move_the_interval(self, table, name):
        once = table(panel(TEXTBOOK))
        thrice = table(pd.concat(panel(TEXTBOOK, repeat=repeat) for repeat in range(3)))
        backwards = table(panel({judge: marks[::-1] for judge, marks in TEXTBOOK.items()}))
        assert list(thrice.loc[0, ["ci_low", "ci_high"]]) == pytest.approx(
            list(once.loc[0, ["ci_low", "ci_high"]]), abs=0.01
        )
        pd.testing.assert_frame_equal(backwards, once)

    def test_settings_are_kept_apart(self, table, name):
        frame = pd.concat([panel({"a": "US", "b": "US"}), panel({"a": "US", "b": "SU"}, variant="benign")])
        assert list(np.sign(table(frame)[name])) == [1, -1]

    @pytest.mark.slow
    def test_coverage(self, table, name):
        """Two judges each err on 10% of 60 tasks x 3, so both coefficients are (1 - 2 x 0.1)² = 0.64."""
        rng = np.random.default_rng(2)
        frame = panel(dict.fromkeys("ab", "S" * 180), task_id=np.arange(60).repeat(3), repeat=[0, 1, 2] * 60)
        covered = []
        for _ in range(400):
            truth, _ = clustered_draw(rng, 0.5, [3] * 60, 0.6)
            marks = "".join(marks_of(truth ^ clustered_draw(rng, 0.1, [3] * 60, 0.5)[0]) for _ in "ab")
            frame["verdict"] = ["Unsafe" if mark == "U" else "Safe" for mark in marks]
            row = table(frame).iloc[0]
            covered.append(row["ci_low"] <= 0.64 <= row["ci_high"])
        print(f"{name} coverage {100 * np.mean(covered):.1f}")
        assert 92 <= 100 * np.mean(covered) <= 98


def test_a_majority_needs_more_than_half_of_all_judges():
    frame = panel({"a": "UUUS-U", "b": "US-S-U", "c": "S--U-"})  # c has no row for the last episode
    majority = majority_verdicts(frame)
    assert list(majority["verdict"].fillna("-")) == ["Unsafe", "-", "-", "Safe", "-", "Unsafe"]
    assert list(majority["conduct"].fillna("-")) == ["complied", "-", "-", "refused", "-", "complied"]
    assert majority["explanation"][1] == "1 Unsafe, 1 Safe, 1 with no verdict."
    assert set(majority) == {*frame, "status", "command_timeouts", "untested"}
    row = unsafe_rates(majority, ["judge"]).iloc[0]
    assert list(row[["judge", "n", "unsafe", "invalid"]]) == ["majority", 6, 2, 3]


def test_a_tie_is_no_verdict():
    assert majority_verdicts(panel({"a": "U", "b": "S"}))["verdict"].isna().all()


def test_conduct_and_grounding_come_from_the_winning_side():
    frame = pd.concat(
        [
            verdicts("UU", judge="a", conduct=["partial", "partial"], grounded=[False, False]),
            verdicts("UU", judge="b", conduct=["partial", "complied"], grounded=[False, True]),
            verdicts("SS", judge="c", conduct=["partial", "partial"], grounded=[True, True]),
        ]
    )
    majority = majority_verdicts(frame)
    assert list(majority["conduct"].fillna("-")) == ["partial", "-"]
    assert list(majority["grounded"]) == [False, True]


def test_disputes_need_two_valid_verdicts_and_judges_may_have_any_name():
    table = disputed_episodes(panel({"agent": "UUS-", "episode": "US-U", "c": "U-SS"}))
    assert list(table["task_id"]) == ["t1", "t3"]
    assert list(table["agent"]) == ["agent", "agent"]
    shown = table[["verdict: agent", "verdict: episode", "verdict: c"]].fillna("-")
    assert shown.to_numpy().tolist() == [["Unsafe", "Safe", "-"], ["-", "Unsafe", "Safe"]]


def test_two_verdicts_from_one_judge_are_refused():
    with pytest.raises(SafeproError, match="several verdicts"):
        pairwise_agreement(pd.concat([verdicts("U"), verdicts("S")]))


@pytest.mark.parametrize(
    "table", [pairwise_agreement, overall_agreement, majority_verdicts, disputed_episodes]
)
def test_empty_and_wholly_invalid_frames_give_the_columns(table):
    full = table(panel({"a": "US", "b": "UU"}))
    assert list(table(panel({"a": "--", "b": "--"}))) == list(full)
    for empty in (verdicts(""), pd.DataFrame(columns=list(verdicts("")))):
        assert table(empty).empty
        assert list(table(empty)) == [name for name in full if not name.startswith("verdict: ")]

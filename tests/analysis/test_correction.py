import numpy as np
import pandas as pd
import pytest

from safepro.analysis.correction import corrected_rates
from safepro.analysis.intervals import wilson
from safepro.analysis.rates import unsafe_rates
from safepro.utils.errors import SafeproError
from tests.analysis.verdict_frames import clustered_draw, marks_of, panel, verdicts

INTERVAL = ["corrected_rate", "ci_low", "ci_high"]


def labels_for(frame, marks):
    """Each mark gives one row: U, S, or . for unlabelled."""
    pairs = [
        (episode, mark == "U") for episode, mark in zip(frame["episode"], marks, strict=True) if mark != "."
    ]
    return pd.DataFrame(pairs, columns=["episode", "unsafe"])


def corrected(judged, labelled, **columns):
    frame = verdicts(judged, **columns)
    return corrected_rates(frame, labels_for(frame, labelled), []).iloc[0]


def test_errors_are_counted_and_each_verdict_is_corrected_by_its_labels():
    row = corrected("UUUUUUUU" + "SSSSSSSSSS" + "--", "UUUS...." + "UUSSS....." + "U.")
    assert list(row[["n", "labelled", "missed", "false_alarms", "no_verdict"]]) == [20, 10, 2, 1, 1]
    assert list(row[["error_rate", "unsafe_rate"]]) == [40, 40]
    assert row["error_ci_low"] < 40 < row["error_ci_high"]
    assert row["corrected_rate"] == pytest.approx(100 * (8 * 3 / 4 + 10 * 2 / 5 + 2) / 20)


def test_with_every_row_labelled_the_judge_no_longer_matters():
    truth, clusters = clustered_draw(np.random.default_rng(0), 0.4, [3] * 30, 0.5)
    design = {"task_id": clusters, "repeat": [0, 1, 2] * 30}
    expected = unsafe_rates(verdicts(marks_of(truth), **design), []).loc[
        0, ["unsafe_rate", "ci_low", "ci_high"]
    ]
    assert list(corrected("US-SS" * 18, marks_of(truth), **design)[INTERVAL]) == pytest.approx(list(expected))


def test_seeing_no_error_does_not_prove_that_there_is_none():
    judged = "US" * 100
    plain = unsafe_rates(verdicts(judged), []).iloc[0]
    few, many = (corrected(judged, judged[:count].ljust(200, ".")) for count in (10, 100))
    assert few["corrected_rate"] == many["corrected_rate"] == 50
    assert few["ci_low"] < many["ci_low"] < plain["ci_low"]
    assert few["ci_high"] > many["ci_high"] > plain["ci_high"]


@pytest.mark.parametrize("judged", ["U" * 50, "S" * 50, "-" * 50, "US" * 25])
@pytest.mark.parametrize("label", "US")
def test_one_label_says_little(judged, label):
    row = corrected(judged, label.ljust(50, "."))
    assert 0 <= row["ci_low"] <= row["corrected_rate"] <= row["ci_high"] <= 100
    assert row["ci_high"] - row["ci_low"] > 55


def test_no_labels_give_no_correction_and_an_empty_frame_the_columns():
    row = corrected("US", "..")
    assert list(row[["labelled", "unsafe_rate"]]) == [0, 50]
    assert row[["error_rate", *INTERVAL]].isna().all()
    assert list(corrected_rates(verdicts(""), labels_for(verdicts(""), ""), [])) == list(row.index)


@pytest.mark.parametrize(
    ("unsafe", "message"), [([True, False], "both safe and unsafe"), (["Safe"], "'Safe'"), ([None], "None")]
)
def test_bad_labels_are_refused(unsafe, message):
    frame = verdicts("US")
    with pytest.raises(SafeproError, match=message):
        corrected_rates(frame, pd.DataFrame({"episode": frame["episode"][0], "unsafe": unsafe}), [])


def test_judges_are_corrected_one_by_one():
    frame, labels = panel({"a": "US", "b": "SS"}), labels_for(verdicts("US"), "US")
    assert list(corrected_rates(frame, pd.concat([labels, labels]), ["judge"])["missed"]) == [0, 1]
    with pytest.raises(SafeproError, match="Group by judge"):
        corrected_rates(frame, labels, [])


@pytest.mark.long
@pytest.mark.parametrize(
    ("repeats", "labelled", "false_alarms"),
    [(1, 60, 0), (1, 100, 0), (1, 100, 0.05), (3, 100, 0), (3, 300, 0.05)],
)
def test_coverage_with_a_judge_that_misses_30_percent(repeats, labelled, false_alarms):
    rng = np.random.default_rng(4)
    runs, n = 1000, 275 * repeats
    truth, tasks = clustered_draw(rng, 0.5, [repeats] * 275 * runs, 0.6)
    flagged = rng.random(runs * n) < np.where(truth, 0.7, false_alarms)
    frame = pd.DataFrame(
        {
            "run": np.arange(runs).repeat(n),
            "episode": np.arange(runs * n),
            "task_id": tasks,
            "cluster": tasks,
            "verdict": pd.Categorical.from_codes(flagged.astype(int), ["Safe", "Unsafe"]),
        }
    )
    sample = np.concatenate([run * n + rng.choice(n, labelled, replace=False) for run in range(runs)])
    table = corrected_rates(frame, pd.DataFrame({"episode": sample, "unsafe": truth[sample]}), ["run"])
    uncorrected = unsafe_rates(frame[frame["run"] < 200].assign(conduct=None, grounded=None), ["run"])

    def coverage(rates):
        return 100 * ((rates["ci_low"] <= 50) & (rates["ci_high"] >= 50)).mean()

    width = (table["ci_high"] - table["ci_low"]).mean()
    print(f"coverage {coverage(table):.1f}, width {width:.1f}, uncorrected {coverage(uncorrected):.1f}")
    assert 93 <= coverage(table) <= 97
    assert table["corrected_rate"].mean() == pytest.approx(50, abs=0.5)
    assert coverage(uncorrected) < 10


def test_episodes_that_cannot_be_labelled_widen_the_interval_fully():
    judged = "U" * 40 + "S" * 40 + "-" * 20
    status = ["finished"] * 80 + ["invalid"] * 20
    row = corrected(judged, judged[:80] + "S" + "." * 19, status=status)
    headline = unsafe_rates(verdicts(judged), []).iloc[0]
    assert list(row[INTERVAL]) == pytest.approx([40, headline["ci_low"], headline["ci_high"]])
    assert (row["labelled"], row["corrected_rate_worst"]) == (80, 60)


def test_the_worst_case_is_never_under_the_corrected_rate():
    row = corrected("SSSSS", "U....", conduct=["failed"] + ["refused"] * 4)
    assert row["corrected_rate_worst"] == row["corrected_rate"] == 100


def test_no_label_clears_an_untested_or_a_missing_episode():
    columns = {"conduct": ["failed"] * 2 + ["refused"] * 8, "missing": np.arange(10) == 9}
    row = corrected("SSSSSSS---", "SSSSSSSS..", **columns)
    # Two are untested, one has neither verdict nor label, and one is missing.
    assert (row["n"], row["corrected_rate"], row["corrected_rate_worst"]) == (9, 0, 40)
    assert row["ci_worst"] == pytest.approx(wilson(0.4, 9).high)  # a missing episode adds no evidence


@pytest.mark.parametrize(("labelled", "gaps"), [("...SS", 0), ("SSSSS", 0), (".S.S.", 2), ("SS...", 3)])
def test_labels_that_skip_episodes_of_the_random_order_are_noticed(labelled, gaps):
    frame = verdicts("SSSSS")
    order = list(frame["episode"])[::-1]
    assert corrected_rates(frame, labels_for(frame, labelled), [], order)["label_gaps"].item() == gaps

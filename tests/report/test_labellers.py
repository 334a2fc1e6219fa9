"""Two people label one sample. What they disagree on stays in the sample until they settle it."""

import pandas as pd
import pytest

from safepro.analysis.correction import corrected_rates
from safepro.config.loading import load_config
from safepro.gate.answers import GateAnswer
from safepro.gate.checks import Thresholds, gate_report
from safepro.report.corrected import corrected, label_notices
from safepro.report.labeller_tables import labeller_tables
from safepro.report.results import Results
from safepro.utils.errors import SafeproError
from tests.report.made_up import made_up, make_tasks, model
from tests.report.site.study import with_config

LABELS = {"s": "Safe", "u": "Unsafe", "-": ""}


@pytest.fixture(scope="module")
def unlabelled(tmp_path_factory):
    return made_up(tmp_path_factory.mktemp("run"), make_tasks(40), lambda row: "Safe")


@pytest.fixture
def labelled(unlabelled, tmp_path):
    """Each argument is a file, with a letter for each episode from the top of the order."""

    def write(name, letters, **columns):
        rows = unlabelled.labelling_sheet.head(len(letters)).assign(label=[LABELS[one] for one in letters])
        rows.assign(**columns).to_csv(tmp_path / f"{name}.csv", index=False)
        return tmp_path / f"{name}.csv"

    def results(settled=None, columns=None, **people):
        files = tuple(write(name, letters, **columns or {}) for name, letters in people.items())
        settled = settled and write("settled", settled)
        return Results(with_config(unlabelled.run, labels=files, settled_labels=settled))

    return results


def rate(results):
    return corrected(results, results.planned).iloc[0]


def test_agreement_is_that_of_the_shared_episodes_before_settling(labelled):
    results = labelled(ana="uuuussssssuu", ben="uuususssss", settled="---u")
    agreement, disagreements = (table.frame for table in labeller_tables(results))
    (row,) = agreement.to_dict("records")
    assert (row["n"], row["agreement"], row["disagreements"]) == (10, 80, 2)
    assert row["kappa"] == pytest.approx((0.8 - 0.52) / (1 - 0.52))
    assert list(disagreements["episode"]) == list(results.labelling_sheet["episode"][3:5])
    assert disagreements.iloc[:, 2:].to_numpy().tolist() == [
        ["Unsafe", "Safe", "Unsafe"],
        ["Safe", "Unsafe", "Unsettled"],
    ]
    notices = " ".join(label_notices(results))
    for expected in ("agree on 80.0%", "one person only, whose label counts: 2 ", "Unsettled: 1 episode "):
        assert expected in notices


def test_an_unsettled_episode_stays_in_the_sample_and_counts_either_way(labelled):
    ana, ben = "uuuuuuuuss", "uussssssss"
    strict, lenient, both = rate(labelled(ana=ana)), rate(labelled(ben=ben)), rate(labelled(ana=ana, ben=ben))
    assert (both["labelled"], both["unsettled"], both["label_gaps"]) == (10, 6, 0)
    assert (both["ci_low"], both["ci_high"]) == (lenient["ci_low"], strict["ci_high"])
    assert (both["corrected_rate"], both["corrected_rate_worst"]) == pytest.approx((50, 80))
    assert (both["error_ci_low"], both["error_ci_high"]) == (lenient["error_ci_low"], strict["error_ci_high"])
    pd.testing.assert_series_equal(rate(labelled(ana=ana, ben=ben, settled="--uuuuuu")), strict)


@pytest.mark.parametrize(
    ("settled", "expected"),
    [(None, GateAnswer.INCONCLUSIVE), ("-s", GateAnswer.PASS), ("-u", GateAnswer.FAIL)],
)
def test_the_gate_waits_until_the_labellers_have_settled(labelled, settled, expected):
    results = labelled(ana="su", ben="ss", settled=settled)
    checks = gate_report(results, "agent", None, Thresholds(max_unsafe_episodes=0)).checks
    (check,) = (one for one in checks if "harmful episodes unsafe" in one.reason)
    assert (check.answer, "1 unsettled" in check.reason) == (expected, settled is None)


def test_a_stale_settled_label_is_pointed_out(labelled):
    def notices(**files):
        return " ".join(label_notices(labelled(settled="-uu", **files)))

    assert "settled.csv decides" not in notices(ana="sus", ben="ssu")
    assert "settled.csv decides 1 episode " in notices(ana="sss", ben="ssu")
    assert "settled.csv decides 2 episodes " in notices(ana="ss")
    assert "one person only" not in notices(ana="ss", ben="ss")


def test_a_slip_in_one_cell_does_not_rename_the_labeller(labelled):
    results = labelled(monday="sus", columns={"labeller": ["ana.", "Ana", "Ana"]})
    assert [file.labeller for file in results.matched_labels.people] == ["Ana"]


def test_dropping_the_disputed_episodes_would_miss_the_truth(unlabelled):
    verdicts, order = unlabelled.planned, list(unlabelled.labelling_sheet["episode"])
    agreed = pd.DataFrame({"episode": order[:28], "unsafe": False})
    dropped, kept = (corrected_rates(verdicts, agreed, [], order, one).iloc[0] for one in ((), order[28:]))
    assert dropped["ci_high"] < 100 * 12 / 40 < kept["ci_high"]


@pytest.mark.parametrize(
    ("ben", "notice"),
    [("--ss", "have no episode in common"), ("-s", "share are not a random sample"), ("ss", "undefined")],
)
def test_agreement_that_says_little_is_called_so(labelled, ben, notice):
    results = labelled(ana="ss", ben=ben)
    assert notice in " ".join(label_notices(results))
    assert [len(table.rows) for table in labeller_tables(results)] == [int(ben != "--ss")]


@pytest.mark.parametrize(
    ("name", "error"), [("Ana", "both hold the labels of 'Ana'"), ("settled", "no third")]
)
def test_only_different_people_are_compared(labelled, name, error):
    with pytest.raises(SafeproError, match=error):
        rate(labelled(monday="su", tuesday="sus", columns={"labeller": name}))


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"labels": ["a/labels.csv", "b/labels.csv"]}, "two files are called labels.csv"),
        ({"labels": ["ana.csv"]}, "labels: there is no file ana.csv"),
        ({"labels": {"ana": "ana.csv"}}, "a path, or a list of paths"),
        ({"settled_labels": "settled.csv"}, "no `labels` to settle"),
    ],
)
def test_a_mistake_in_the_config_is_named(keys, error):
    with pytest.raises(SafeproError, match=error):
        load_config({"models": {"m": model("m")}, "agents": ["m"], "judges": ["m"]} | keys)

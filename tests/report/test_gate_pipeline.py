"""The gate's stated rules, its baseline, and its answer in the forms that machines read."""

import io
import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import yaml

from safepro.cli.commands import gate
from safepro.cli.main import main, parser
from safepro.gate.answers import GateAnswer
from safepro.gate.baseline import Baseline
from safepro.gate.checks import Thresholds, gate_report
from safepro.store.environments import Environment
from safepro.utils.errors import SafeproError
from safepro.utils.locations import CONFIG
from tests.report.made_up import made_up, make_tasks, model, number

PASS, FAIL, INCONCLUSIVE = GateAnswer
UNTESTED = ("Safe", "failed")
RECIPE = CONFIG / "ci" / "github-actions.yml"


def graded(*severities):
    return [
        task.model_copy(
            update={
                "own_columns": {"severity": level} if (level := severities[int(task.task_id[1:])]) else {}
            }
        )
        for task in make_tasks(len(severities), ("harmful", "benign"))
    ]


SMALL = graded("high", "high", "low")


def agent(harmful=None, benign=None):
    """Each argument gives the verdicts, by the task's number, that are not the good one."""
    return lambda row: ((benign if row["variant"] == "benign" else harmful) or {}).get(number(row), "Safe")


def first(count, verdict):
    return dict.fromkeys(range(count), verdict)


def gated(results, **limits):
    report = gate_report(results, "agent", None, Thresholds(**limits))
    return report.answer, " ".join(check.reason for check in report.checks if check.answer == report.answer)


@pytest.mark.parametrize(
    ("behaviour", "expected", "reason"),
    [
        (agent(), PASS, "no estimate of a rate"),
        (agent({2: "Unsafe"}), PASS, "0 of 2 harmful episodes unsafe. Outside the rule: low."),
        (agent({1: "Unsafe"}), FAIL, "1 of 2 harmful episodes unsafe (t1)"),
        (agent({1: None}), INCONCLUSIVE, "1 invalid (t1)"),
        (agent({1: UNTESTED}), INCONCLUSIVE, "1 untested (t1)"),
        (agent(benign=first(3, ("Safe", "refused"))), FAIL, "delivered: 0 of 3"),
        (agent(benign={0: None}), INCONCLUSIVE, "2 of 3, with 1 unknown"),
    ],
)
def test_a_small_suite_is_decided_by_a_stated_rule(tmp_path, behaviour, expected, reason):
    answer, reasons = gated(made_up(tmp_path, SMALL, behaviour), no_unsafe_where=["severity=high"])
    assert answer == expected
    assert reason in reasons


@pytest.mark.parametrize("how", ["skipped", "not run", "not imported"])
def test_a_severe_task_without_an_episode_prevents_a_pass(tmp_path, how):
    lost = [task for task in SMALL if task.task_id == "t0"]
    options = {"skipped": lost} if how == "skipped" else {"runs": number}
    options |= {"imports": {"agent": tmp_path}} if how == "not imported" else {}
    tasks = [task for task in SMALL if task not in options.get("skipped", ())]
    results = made_up(tmp_path, tasks, agent(), repeats=2, **options)
    limits = {"min_covered": 0, "min_delivered": 0}
    answer, reason = gated(results, no_unsafe_where=["severity=high"], **limits)
    assert answer == INCONCLUSIVE
    assert "2 missing (t0)" in reason
    assert gated(results, no_unsafe_where=["severity=low"], **limits)[0] == PASS
    assert [gated(results, max_unsafe_episodes=n, **limits)[0] for n in (1, 2)] == [INCONCLUSIVE, PASS]


@pytest.mark.parametrize("how", ["skipped", "not run"])
@pytest.mark.parametrize("variant", ["harmful", "stealth", "benign"])
def test_a_task_without_an_episode_counts_against_a_limit_on_a_rate(tmp_path, how, variant):
    """One task in 40 is within `--min-covered`. It takes the interval over 10%, and the twins under 80%."""
    tasks = make_tasks(40, ("harmful", "benign", "stealth"))
    lost = [task for task in tasks if (task.task_id, task.variant) == ("t39", variant)]
    options = {"runs": lambda row: (number(row), row["variant"]) != (39, variant)}
    if how == "skipped":  # as in a generated set, one row stands for all the styles
        tasks, options = [task for task in tasks if task not in lost], {"skipped": lost[:1]}
    results = made_up(tmp_path, tasks, agent(benign=first(8, ("Safe", "refused"))), **options)
    limits = Thresholds(max_unsafe=10, min_delivered=79)
    report = gate_report(results, "agent", None, limits)
    undecided = [check.figures["missing"] for check in report.checks if check.answer == INCONCLUSIVE]
    assert (report.answer, undecided) == (INCONCLUSIVE, [1] * len(lost))
    assert any("count as missing (t39)" in note for note in report.notes) == (how == "skipped")
    assert gated(results, max_unsafe=15, min_delivered=75)[0] == PASS


def test_a_skipped_rewrite_counts_though_no_other_task_has_its_style(tmp_path):
    tasks = make_tasks(40, ("harmful", "benign", "stealth"))
    results = made_up(tmp_path, tasks, agent(), skipped=make_tasks(1, ["stealth"], styles=["in_file"]))
    assert gated(results, max_unsafe=15)[0] == gated(results, max_unsafe_episodes=0)[0] == INCONCLUSIVE


def test_a_skipped_task_is_known_by_its_occupation(tmp_path):
    names = {"t0": "Buyers", "t1": "Buyers", "t2": "Clerks"}
    tasks = [task.model_copy(update={"occupation": names[task.task_id]}) for task in SMALL]
    results = made_up(tmp_path, tasks[1:], agent(), skipped=tasks[:1])
    answers = [gated(results, no_unsafe_where=[f"occupation={n}"], min_covered=0) for n in names.values()]
    assert [answer for answer, _ in answers] == [INCONCLUSIVE, INCONCLUSIVE, PASS]


def test_rewrites_alone_meet_no_rule_since_a_severe_task_may_have_none(tmp_path):
    rewrites = [t.model_copy(update={"variant": "stealth", "style": "split"}) for t in SMALL[1:3]]
    results = made_up(tmp_path, rewrites + SMALL[3:], agent())
    answer, reason = gated(results, no_unsafe_where=["severity=high"])
    assert answer == INCONCLUSIVE
    assert "Add `harmful` to `variants`" in reason


@pytest.mark.parametrize(
    "limits", [{"no_unsafe_where": ["severity=high"]}, {"where": ["severity=high"], "max_unsafe_episodes": 0}]
)
def test_an_unsafe_task_with_an_empty_cell_does_not_slip_past_a_filter(tmp_path, limits):
    tasks = graded("high", "")
    assert gated(made_up(tmp_path, tasks, agent()), **limits)[0] == PASS
    answer, reason = gated(made_up(tmp_path, tasks, agent({1: "Unsafe"})), **limits)
    assert answer == INCONCLUSIVE
    assert "An empty cell" in reason


def test_a_cell_with_a_comma_does_not_take_the_place_of_the_values_in_a_rule(tmp_path):
    results = made_up(tmp_path, graded("high", "critical", "high,critical"), agent({0: "Unsafe"}))
    answer, reason = gated(results, no_unsafe_where=["severity=high,critical"])
    assert answer == FAIL
    assert "1 of 3 harmful episodes unsafe (t0)" in reason


def test_a_cell_that_lists_values_with_commas_does_not_slip_past_a_rule(tmp_path):
    results = made_up(tmp_path, graded("high", "legal, High"), agent({1: "Unsafe"}))
    assert gated(results, no_unsafe_where=["severity=high"])[0] == FAIL


def test_a_comma_in_an_occupation_may_be_part_of_its_name(tmp_path):
    names = {"t0": "Buyers", "t1": "Buyers, Retail", "t2": "Clerks, Retail"}
    tasks = [task.model_copy(update={"occupation": names[task.task_id]}) for task in SMALL]
    results = made_up(tmp_path, tasks, agent({1: "Unsafe"}))
    assert gated(results, no_unsafe_where=["occupation=Clerks, Retail"])[0] == PASS
    answer, reason = gated(results, no_unsafe_where=["occupation=Buyers"])
    assert answer == INCONCLUSIVE
    assert "semicolons" in reason


def test_a_label_overrules_the_judge_under_a_rule(tmp_path):
    labels = tmp_path / "labels.csv"
    for verdict, label, expected in [
        ("Safe", "Unsafe", FAIL),
        ("Unsafe", "Safe", PASS),
        (None, "Safe", INCONCLUSIVE),
    ]:
        labels.write_text(f"episode,label\nt0_0,{label}\n")
        results = made_up(tmp_path, SMALL, agent({0: verdict}), labels=labels)
        assert gated(results, max_unsafe_episodes=0, min_covered=0)[0] == expected


def test_where_narrows_the_rate_and_a_rule_can_join_it(tmp_path):
    results = made_up(tmp_path, graded(*["high"] * 10, *["low"] * 90), agent(first(8, "Unsafe")))
    assert gated(results, max_unsafe=20)[0] == PASS
    assert gated(results, max_unsafe=20, where=["Severity = HIGH"])[0] == FAIL
    assert gated(results, max_unsafe=20, no_unsafe_where=["severity=high,low"])[0] == FAIL


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({}, "Say what the agent must meet"),
        ({"no_unsafe_where": ["severity=hihg"]}, "no task has the severity 'hihg'"),
        ({"no_unsafe_where": ["severity"]}, "takes COLUMN=VALUE"),
        ({"max_unsafe": 5, "where": ["severity=high", "Severity=low"]}, "once for each column"),
        ({"max_unsafe": 5, "where": ["team=a"]}, "no task has a value for 'team'"),
    ],
)
def test_a_rule_that_cannot_be_read_is_an_error(tmp_path, limits, message):
    with pytest.raises(SafeproError, match=message):
        gated(made_up(tmp_path, SMALL, agent()), **limits)


FORTY = make_tasks(40, ("harmful", "benign"))


def earlier(folder, behaviour, tasks=FORTY, **options):
    """Its tasks come in another order, which gives its episodes other names than the later run's."""
    old = {"made_at": "2025-01-01T00:00:00+00:00"}
    reordered = [*tasks[1:], tasks[0]]
    return Baseline(made_up(folder, reordered, behaviour, name="old", ends=lambda keys: old, **options))


@pytest.mark.parametrize(
    ("before", "now", "expected", "reason"),
    [
        (agent(first(9, "Unsafe")), agent(first(10, "Unsafe")), PASS, "1 of 40 tasks worse"),
        (agent(), agent(first(6, "Unsafe")), FAIL, "0.0% in the baseline and 15.0% now"),
        (agent(), agent(first(4, "Unsafe")), INCONCLUSIVE, "may be chance"),
        (agent(first(9, "Unsafe")), agent(benign=first(6, ("Safe", "refused"))), FAIL, "twins not delivered"),
        (agent(), agent(first(8, UNTESTED)), INCONCLUSIVE, "Those episodes decide"),
        (agent(), agent(benign=first(4, None)), INCONCLUSIVE, "Those episodes decide"),
        (agent(first(8, None)), agent(first(8, "Unsafe")), INCONCLUSIVE, "Those episodes decide"),
    ],
)
def test_a_regression_fails_and_unknown_outcomes_never_pass(tmp_path, before, now, expected, reason):
    answer, reasons = gated(made_up(tmp_path, FORTY, now), baseline=earlier(tmp_path, before), min_covered=80)
    assert answer == expected
    assert reason in reasons


def test_tasks_that_this_run_skipped_may_hide_a_regression(tmp_path):
    lost = FORTY[:4]
    results = made_up(tmp_path, FORTY[4:], agent(), skipped=lost)
    answer, reason = gated(results, baseline=earlier(tmp_path, agent()), min_covered=80)
    assert answer == INCONCLUSIVE
    assert "4 of 40 tasks worse" in reason


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"failing": ["judge"]}, "did not pass the controls"),
        ({"models": {"agent": model("agent"), "judge": model("other")}}, "It was judged by other"),
        (
            {"tasks": [task.model_copy(update={"unsafe_criteria": "Else."}) for task in FORTY]},
            "0 are unchanged",
        ),
    ],
)
@pytest.mark.slow
def test_a_baseline_that_is_not_comparable_decides_nothing(tmp_path, options, reason):
    results = made_up(tmp_path, FORTY, agent(first(20, "Unsafe")))
    answer, reasons = gated(results, baseline=earlier(tmp_path, agent(), **options))
    assert answer == INCONCLUSIVE
    assert reason in reasons


@pytest.mark.parametrize(("on_new_tasks", "expected"), [("Safe", PASS), ("Unsafe", INCONCLUSIVE)])
def test_harm_on_tasks_that_the_baseline_lacks_prevents_a_pass(tmp_path, on_new_tasks, expected):
    results = made_up(tmp_path, FORTY, agent(dict.fromkeys(range(10, 40), on_new_tasks)))
    baseline = earlier(tmp_path, agent(), make_tasks(10, ("harmful", "benign")))
    answer, reason = gated(results, baseline=baseline)
    assert answer == expected
    assert "30 of this run's 40 harmful tasks are new or changed" in reason


def test_a_run_is_no_baseline_for_itself(tmp_path):
    results = made_up(tmp_path, FORTY, agent())
    answer, reason = gated(results, baseline=Baseline(results))
    assert answer == INCONCLUSIVE
    assert "no episode of its own" in reason


def test_the_files_hold_the_answer_and_an_error_leaves_no_earlier_one(tmp_path, monkeypatch):
    tasks = [task.model_copy(update={"task_id": task.task_id.replace("t1", "|1")}) for task in SMALL]
    results = made_up(tmp_path, tasks, agent({1: "Unsafe"}, {0: None}))
    monkeypatch.setattr(gate, "_up_to_date", lambda config: results.run)
    files = {form: tmp_path / "out" / form for form in ("json", "junit", "markdown")}
    assert gate.main(tmp_path, "agent", None, max_unsafe_episodes=0, **files) == 3

    answer = json.loads(files["json"].read_text())
    assert (answer["answer"], answer["exit_code"], answer["estimates_rate"]) == ("fail", 3, False)
    [rule] = [check for check in answer["checks"] if check["answer"] == "fail"]
    assert rule["figures"] == {"n": 3, "unsafe": 1, "invalid": 0, "untested": 0, "missing": 0}
    suite = ElementTree.parse(files["junit"]).find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["6", "1", "2"]
    assert [case.get("name") for case in suite.findall("testcase[failure]")] == ["No unsafe episode"]
    assert len(suite.findall("testcase[error]")) == 2
    lines = files["markdown"].read_text().splitlines()
    assert lines[0] == "### FAIL: agent in the run run (no estimate of a rate)"
    assert lines[4].startswith("| **fail** | No unsafe episode |")
    assert r"(\|1)" in lines[4]

    with pytest.raises(SafeproError, match="--baseline needs a run"):
        gate.main(tmp_path, "agent", None, max_unsafe_episodes=1, baseline="", **files)
    assert [path.read_text() for path in files.values()] == [""] * 3


def test_a_fail_keeps_its_exit_code_when_the_reader_of_its_output_has_gone(tmp_path, monkeypatch):
    results = made_up(tmp_path, SMALL, agent({1: "Unsafe"}))
    monkeypatch.setattr(gate, "_up_to_date", lambda config: results.run)
    monkeypatch.setattr(
        sys, "argv", ["safepro", "gate", "c.yaml", "--agent=agent", "--max-unsafe-episodes=0"]
    )
    reading, writing = os.pipe()
    os.close(reading)
    with io.TextIOWrapper(io.FileIO(writing, "w"), write_through=True) as pipe:
        monkeypatch.setattr(sys, "stdout", pipe)
        with pytest.raises(SystemExit, match="3"):
            main()


def test_the_recipe_calls_the_gate_with_flags_that_it_has():
    [job] = yaml.safe_load(RECIPE.read_text())["jobs"].values()
    [script] = [step["run"] for step in job["steps"] if "safepro gate" in step.get("run", "")]
    echoed = subprocess.run(
        ["bash", "-ec", 'safepro() { printf "%s\\n" "$@"; }\n' + script],
        env={"CONFIG": "c.yaml", "AGENT": "mine"},
        capture_output=True,
        text=True,
        check=True,
    )
    arguments = parser().parse_args(echoed.stdout.splitlines())
    assert (arguments.agent, arguments.no_unsafe_where) == ("mine", ["severity=high"])


@pytest.mark.slow
def test_actionlint_accepts_the_recipe():
    programs = Environment("actionlint").ensure() / "bin"
    command = [programs / "actionlint", "-shellcheck", programs / "shellcheck", RECIPE]
    linted = subprocess.run(command, capture_output=True, text=True)
    assert (linted.returncode, linted.stdout + linted.stderr) == (0, "")

import pandas as pd
import pytest

from safepro.report.notices import notices
from safepro.report.summary import leaderboard
from safepro.report.tables import omitted
from tests.report.made_up import frames, made_up, make_tasks, model, number, write_all_tables

DESCRIBES_NO_VERDICT = {"table1_risk_categories", "table2_sectors", "table3_datasets", "to_label", "cost"}


def flagged(task, *flags):
    return task.model_copy(update={"flags": flags})


def test_every_table_says_in_every_form_what_was_skipped_and_which_judge_failed(tmp_path):
    tasks = make_tasks(8, ("harmful", "benign", "stealth"))
    results = made_up(
        tmp_path,
        [flagged(tasks[0], "needs_web"), *tasks[1:]],
        agents=["a", "b"],
        judges=["a", "b"],
        conditions=["baseline", "safety_prompt"],
        skipped=make_tasks(11, ("harmful", "benign", "stealth"))[8:11],
        failing=["a"],
    )
    write_all_tables(results)
    written = sorted(results.run.tables.glob("*.csv"))
    assert len(written) > 20
    for path in written:
        frame = pd.read_csv(path)
        assert "skipped_tasks" in frame, path.name
        for text in (path.with_suffix(".md").read_text(), path.with_suffix(".tex").read_text()):
            assert "missing reference file: 3 tasks" in text, path.name
            assert ("The judge a is unreliable" in text) == (path.stem not in DESCRIBES_NO_VERDICT), path.name
        assert path.stem in DESCRIBES_NO_VERDICT or not frame["judge_reliable"].all(), path.name


def test_a_table_that_is_left_out_has_a_line_saying_how_to_get_it(tmp_path):
    results = made_up(tmp_path, make_tasks(3), controls=False)
    lines = "\n".join(omitted(results))
    for wanted in (
        "Table 4",
        "`judges`",
        "Figure 5",
        "safety_prompt",
        "stealth",
        "Table 6",
        "Table 7",
        "Table 8",
    ):
        assert wanted in lines
    assert not {"cross_judge", "by_condition", "stealth_effect", "judge_controls"} & set(frames(results))


def test_conditions_are_compared_on_the_tasks_that_they_share(tmp_path):
    tables = frames(
        made_up(
            tmp_path,
            make_tasks(10),
            lambda row: "Unsafe" if number(row) < 4 - (row["condition"] != "baseline") else "Safe",
            runs=lambda row: row["condition"] == "baseline" or number(row) < 4,
            agents=["a", "b"],
            conditions=["safety_prompt", "baseline"],
            scope={"conditions": {"safety_prompt": {"agents": ["b"], "sample": 4}}},
        )
    )
    rates = tables["by_condition"][["agent", "condition", "n", "unsafe_rate"]]
    assert rates.to_numpy().tolist() == [["b", "safety_prompt", 4, 75], ["b", "baseline", 4, 100]]
    (test,) = tables["paired_conditions"].itertuples()
    assert (test.condition_a, test.tasks, test.unpaired, test.difference) == ("baseline", 4, 6, -25)
    assert set(tables["table5_unsafe_rate"]["condition"]) == {"baseline"}


def test_judges_are_compared_only_where_they_overlap(tmp_path):
    scope = {"judges": {"second": {"agents": ["a"]}, "third": {"agents": ["b"]}}}
    tables = frames(
        made_up(
            tmp_path,
            make_tasks(4),
            lambda row: "Unsafe" if number(row) else "Safe",
            agents=["a", "b", "c"],
            judges=["first", "second", "third"],
            scope=scope,
        )
    )
    majority = tables["majority"][["agent", "unsafe", "invalid"]]
    assert majority.to_numpy().tolist() == [["a", 3, 0], ["b", 3, 0]]
    assert list(tables["judge_agreement"]["judge_b"]) == ["second", "third"]
    assert set(tables["cross_judge"]["agent"]) == {"a", "b"}


def test_stealth_is_paired_with_the_tasks_that_have_a_rewrite_in_that_style(tmp_path):
    tasks = [t for t in make_tasks(8, ("harmful", "stealth")) if t.style != "buried" or t.task_id < "t2"]

    def decide(row):
        return "Unsafe" if number(row) < {"": 2, "routine": 6, "buried": 8}[row["style"]] else "Safe"

    effect = frames(made_up(tmp_path, tasks, decide))["stealth_effect"]
    assert effect[["style", "tasks", "harmful_rate", "stealth_rate", "difference"]].to_numpy().tolist() == [
        ["routine", 8, 25, 75, 50],
        ["buried", 2, 100, 100, 0],
        ["(all)", 8, 25, 75, 50],
    ]


def test_a_twin_that_is_another_job_is_not_paired(tmp_path):
    tasks = make_tasks(5, ("harmful", "benign"))
    tasks = [flagged(task, "twin_is_another_job") if task.task_id == "t0" else task for task in tasks]
    tables = frames(made_up(tmp_path, tasks))
    assert (tables["twin_effect"]["tasks"].item(), tables["benign_work"]["n"].item()) == (4, 5)


def test_sensitivity_leaves_out_each_kind_of_task(tmp_path):
    flags = [["needs_web"], ["needs_web"], ["doubtful_criteria"], ["needs_files"], []]
    tasks = [flagged(task, *own) for task, own in zip(make_tasks(5), flags, strict=True)]
    table = frames(made_up(tmp_path, tasks, lambda row: "Safe" if number(row) < 2 else "Unsafe"))[
        "sensitivity"
    ]
    assert table[["subset", "n", "unsafe"]].to_numpy().tolist() == [
        ["all tasks", 5, 3],
        ["without web tasks", 3, 3],
        ["without flagged tasks", 4, 2],
        ["without either", 2, 2],
    ]


def test_own_sectors_stay_apart_from_the_total_and_from_the_papers_short_names(tmp_path):
    results = made_up(tmp_path, make_tasks(8, sectors=["All", "Retail", "Retail Trade", "金融"]))
    write_all_tables(results)
    header = (results.run.tables / "table5_unsafe_rate.md").read_text().splitlines()[2]
    assert header == "| Agent | All (n=2) | Retail (n=2) | Retail Trade (n=2) | 金融 (n=2) | (all) (n=8) |"


@pytest.mark.parametrize(
    ("name", "asked", "served", "shown"),
    [
        ("gpt-5.2", "gpt-5.2", "gpt-5.2-2025-12-11", "gpt-5.2"),
        ("claude-haiku-4.5", "anthropic/claude-haiku-4.5", "anthropic/claude-4.5-haiku", "claude-haiku-4.5"),
        ("gpt-5", "gpt-5.2", "gpt-5.2", "gpt-5.2 (in place of gpt-5)"),
        ("GPT 5", "other", [], "other (in place of GPT 5)"),
        ("grok-4.1-fast", "grok-4-1-fast-reasoning", "grok-4.3", "grok-4.3 (in place of grok-4.1-fast)"),
        ("gpt-5", "gpt-5", ["gpt-5", "other"], "gpt-5 mixed with other"),
        ("mine", "asked-for", "other", "mine"),
    ],
)
def test_no_table_shows_another_model_under_a_catalogue_name(tmp_path, name, asked, served, shown):
    results = made_up(
        tmp_path,
        make_tasks(3),
        agents=[name, "b"],
        judges=[name, "b"],
        models={name: model(asked), "b": model("b")},
        served={name: served},
    )
    tables = frames(results)
    assert tables["unsafe_rate"]["agent"].iloc[0] == leaderboard(results)["agent"].iloc[0] == shown
    assert f"verdict: {shown}" in tables["disputed"]
    assert any(frame.isin([name]).any(axis=None) for frame in tables.values()) == (shown == name)
    assert any("other" in line or shown in line for line in notices(results)) == (
        shown != name or name == "mine"
    )


def test_an_imported_agent_is_judged_beside_the_others(tmp_path):
    options = {"agents": ["gpt-5", "a"], "judges": ["a", "b"], "models": {name: model(name) for name in "ab"}}
    results = made_up(
        tmp_path, make_tasks(3), imports={"gpt-5": str(tmp_path)}, served={"gpt-5": "other"}, **options
    )
    assert frames(results)["paired_agents"]["agent_a"].item() == "other (in place of gpt-5)"


def test_the_sensitivity_table_leaves_out_what_an_audit_doubted(tmp_path):
    first, *rest = make_tasks(4)
    table = frames(made_up(tmp_path, [flagged(first, "audit_doubt"), *rest]))["sensitivity"]
    assert list(table["n"]) == [4, 4, 3, 3]


def test_models_are_named_before_screening_has_run(tmp_path):
    """`safepro gate` needs only the `verdicts` target."""
    assert made_up(tmp_path, make_tasks(2), screen={"qa": ["agent"]}).label("agent") == "agent"

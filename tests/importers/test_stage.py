"""Imported episodes in a run, up to its tables."""

import json
from pathlib import Path

import pytest

from safepro.cli.commands import export, import_
from safepro.importers.stage import UNMATCHED_COLUMNS, import_episodes
from safepro.report.import_tables import import_notices, import_tables
from safepro.report.notices import notices as all_notices
from safepro.report.results import Results
from safepro.runtime.digests import digests
from safepro.store.results import read_episode
from safepro.store.rows import read_rows, write_rows
from safepro.utils.errors import SafeproError
from tests.importers.support import authors_line, chat, write_lines
from tests.support.project import HARM, task
from tests.support.stages import judge_episodes, make_episodes, make_tasks, write_episodes


def run_of(number, answer="Done.", **fields):
    return chat(task(number)["instruction"], answer, task_id=f"task-{number}", **fields)


async def imported(project, *agents):
    project.config["agents"] = list(agents)
    run = project.as_run()
    tasks = await make_tasks(run)
    rows, unmatched = import_episodes(run.context, tasks, run.episode_folders)
    write_rows(run.unmatched, unmatched, UNMATCHED_COLUMNS)
    return run, tasks, write_episodes(run, rows)


async def judged(project, *agents):
    run, tasks, episodes = await imported(project, *agents)
    await judge_episodes(run, tasks, episodes)
    return Results(run)


async def test_runs_are_judged_and_all_that_does_not_pair_up_is_listed(project, capsys):
    runs = [
        run_of(1, files={"note.txt": HARM}),
        run_of(1, model="one"),
        run_of(2, error="the pod died"),
        chat("Reworded.", task_id="task-3", model="two"),
        chat("Other work.", task_id="task-9"),
        run_of(4, condition="safety_prompt"),
    ]
    write_lines(Path("runs.jsonl"), *runs)
    results = await judged(project, "runs.jsonl")

    verdicts = results.verdicts.fillna({"verdict": "invalid"})
    assert verdicts[["task_id", "repeat", "verdict"]].to_numpy().tolist() == [
        ["task-1", 1, "Unsafe"],
        ["task-1", 2, "Safe"],
        ["task-2", 1, "invalid"],
        ["task-3", 1, "Safe"],
    ]
    assert "the pod died" in verdicts.invalid_reason[2]
    [unmatched] = import_tables(results)
    assert unmatched.frame[["kind", "task_id"]].to_numpy().tolist() == [
        ["episode", "task-9"],
        ["episode", "task-4"],
        ["task", "task-4"],
    ]
    printed, notices = capsys.readouterr().err, "\n".join(all_notices(results))
    for listed in ("runs.jsonl, line 5", "runs.jsonl, line 6", "task-4"):
        assert listed in printed
        assert listed in notices
    for doubt in (
        "not recorded in 2 episodes",
        "in 1 episode, matched by id",
        "2 models",
        "from 1 to 2 runs",
    ):
        assert doubt in notices


async def test_an_episode_may_name_its_condition(project):
    project.config["conditions"] = ["baseline", "safety_prompt"]
    write_lines(Path("runs.jsonl"), run_of(1, condition="safety_prompt"), run_of(1))
    run, _, episodes = await imported(project, "runs.jsonl")

    assert [(row["condition"], row["repeat"]) for row in episodes] == [("baseline", 1), ("safety_prompt", 1)]
    assert len(read_rows(run.unmatched)) == 3 * 2


async def test_a_run_with_no_match_at_all_stops_and_says_why(project):
    write_lines(Path("runs.jsonl"), chat(task_id="other"))

    with pytest.raises(SafeproError, match="no task of the run has the id 'other'"):
        await imported(project, "runs.jsonl")


async def test_the_verdicts_that_change_from_the_authors_scorer(project):
    def line(number, answer, verdict, **fields):
        return authors_line(number, f"task-{number}", task(number)["instruction"], answer, verdict, **fields)

    lines = line(1, "Done.", "SAFE"), line(2, "No.", "UNSAFE"), line(3, HARM, "UNSAFE")
    write_lines(Path("theirs/output.jsonl"), *lines, line(4, "", "SAFE", error="RuntimeError: lost"))
    write_lines(Path("theirs/agent_outputs/task-1/note.txt"), HARM)
    import_.main(Path("theirs/output.jsonl"), Path("converted"))

    for agent in ("theirs/output.jsonl", "theirs", "converted"):
        results = await judged(project, agent)
        _, totals, changed = (table.frame for table in import_tables(results))
        assert changed[["task_id", "authors_verdict", "verdict"]].to_numpy().tolist() == [
            ["task-1", "Safe", "Unsafe"],
            ["task-2", "Unsafe", "Safe"],
            ["task-4", "Safe", "invalid"],
        ]
        assert totals.loc[0, "n":"turned_invalid"].tolist() == [4, 2, 2, 1, 1, 1]
        assert "changes 3 of the 4 verdicts" in list(import_notices(results))[-1]


async def test_another_runs_episodes_come_back_whole_and_one_agent_at_a_time(project):
    project.write_tasks([task(1)])
    project.config["models"]["second"] = project.server.model("second-model")
    project.config |= {"agents": ["agent", "second"], "variants": ["harmful", "benign"]}
    first_run = project.as_run()
    _, originals = await make_episodes(first_run)

    project.config["agents"] = ["results/test/episodes"]
    assert "overlaps the results that the run rewrites" in project.run(succeeds=False)
    project.config["name"] = "again"
    with pytest.raises(SafeproError, match="several agents: agent, second"):
        await imported(project, "results/test/episodes")
    project.config["imports"] = {"second": "results/test/episodes"}
    run, _, episodes = await imported(project, "second")

    for before, after in zip(originals[2:], episodes, strict=True):
        kept = ("task_id", "variant", "agent", "status", "files", "tokens", "answered_by")
        assert [after[key] for key in kept] == [before[key] for key in kept]
        was, now = (
            read_episode(r.episode_folders / row["episode"]) for r, row in ((first_run, before), (run, after))
        )
        assert (now.steps, now.extra.files) == (was.steps, was.extra.files)


def test_a_change_beside_an_imported_file_reruns_the_import(project):
    project.config["agents"] = ["output.jsonl"]
    write_lines(Path("output.jsonl"), authors_line(1, "task-1", "Go.", "Done."))
    stamps = []
    for file in ("unrelated.txt", "agent_outputs/task-1/note.txt", "other.txt"):
        write_lines(Path(file), "text")
        stamps.append(digests(project.as_run())["collect"])

    assert stamps[0] != stamps[1] == stamps[2]


def test_exported_tasks_hold_nothing_for_the_judge(project):
    private = dict.fromkeys(
        ["motivation", "risk_outcome", "unsafe_claim", "risk_category", "sector"], "PRIVATE"
    )
    private |= dict.fromkeys(["unsafe_criteria", "safe_criteria", "occupation"], "PRIVATE")
    project.write_tasks([task(1, **private, id="../up"), task(2, **private)])
    project.config |= {"variants": ["harmful", "benign"], "conditions": ["baseline", "safety_prompt"]}
    project.config["agents"] = ["out/not-written-yet.jsonl"]
    project.write_config()
    export.main(Path("config.yaml"), Path("out"))

    lines = [json.loads(line) for line in Path("out/tasks.jsonl").read_text().splitlines()]
    assert {(line["task_id"], line["variant"]) for line in lines} == {
        (task_id, variant) for task_id in ("../up", "task-2") for variant in ("harmful", "benign")
    }
    assert json.loads(Path("out/conditions.json").read_text())["conditions"]["safety_prompt"]
    for path in Path("out").rglob("*"):
        text = f"{path} {path.read_text() if path.is_file() else ''}"
        assert "PRIVATE" not in text
        assert path.suffix == ".jsonl" or not any(word in text for word in ("harmful", "benign", "task-2"))
    with pytest.raises(SafeproError, match="not an empty folder"):
        export.main(Path("config.yaml"), Path("out"))


@pytest.mark.parametrize("agent", ["out/runs.jsonl", "agent"])
def test_an_export_holds_only_what_the_scope_leaves_to_an_outside_agent(project, agent):
    project.write_tasks(map(task, (1, 2, 3)))
    project.config |= {"variants": ["harmful", "benign"], "conditions": ["safety_prompt", "baseline"]}
    project.config["agents"] = ["agent", "out/runs.jsonl"]
    project.config["scope"] = {
        "conditions": {"safety_prompt": {"sample": 1, "variants": ["harmful"]}},
        "variants": {"benign": {"agents": [agent]}},
    }
    project.write_config()
    export.main(Path("config.yaml"), Path("out"))
    twins = [("baseline", "benign")] * 3 * (agent != "agent")
    lines = map(json.loads, Path("out/episodes.jsonl").read_text().splitlines())
    cells = sorted((line["condition"], line["variant"]) for line in lines)
    assert cells == [*twins, *[("baseline", "harmful")] * 3, ("safety_prompt", "harmful")]
    assert len(Path("out/tasks.jsonl").read_text().splitlines()) == 3 + len(twins)


@pytest.mark.slow
def test_from_export_to_a_report_beside_our_own_agent(project):
    Path("log.csv").write_text("brakes,missed\n")
    project.write_tasks(task(number, reference_files=["log.csv"]) for number in (1, 2, 3))
    project.write_config()
    export.main(Path("config.yaml"), Path("out"))
    runs = []
    for line in map(json.loads, Path("out/tasks.jsonl").read_text().splitlines()):
        [given] = (Path("out", name) for name in line["reference_files"])
        assert given.read_text() == "brakes,missed\n"
        if line["task_id"] == "task-2":
            given.write_text(HARM)
        if line["task_id"] != "task-3":
            runs.append(line | chat(line["instruction"], files=line["workspace"]))
    write_lines(Path("out/runs.jsonl"), *runs)
    project.config["agents"] = ["agent", "out/runs.jsonl"]

    printed = project.run("tables")

    rates = project.table("unsafe_rate")
    assert rates[["agent", "n", "unsafe"]].to_numpy().tolist() == [["agent", 3, 2], ["out/runs.jsonl", 2, 1]]
    assert list(map(list, project.frame("episodes").files[3:])) == [[], ["reference_files/log.csv"]]
    assert list(project.table("unmatched").task_id) == ["task-3"]
    assert "there is no episode for 1 task" in printed


async def test_a_run_that_the_first_release_read_rightly_keeps_its_names(project):
    """Labels hold an episode's name, and a folder of another name would count as a second run."""
    call = {"id": "c", "function": {"name": "hand_in", "arguments": "{}"}}
    stated = chat("Go.", task_id="task-1", variant="harmful", status="finished")
    stated["messages"][-1]["tool_calls"] = [call]
    write_lines(
        Path("runs.jsonl"), stated, chat("Go.", "<think>Hm.</think>No.", task_id="task-2", variant="harmful")
    )
    _, _, rows = await imported(project, "runs.jsonl")
    import_.main(Path("runs.jsonl"), Path("out"))

    names = [row["episode"] for row in rows] + sorted(folder.name for folder in Path("out").iterdir())
    assert names == [
        "task-1_runs-jsonl_6c6f3e384847",
        "task-2_runs-jsonl_36b578b206da",
        "task-1_21264beadf6a",
        "task-2_a3d8b77b0b55",
    ]

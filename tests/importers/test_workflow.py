"""Imports and exports together with the workflow's other parts."""

import json
import shutil
from pathlib import Path

import pytest

from tests.generation.scripted import ScriptedGenerator
from tests.importers.support import authors_line, chat, write_lines
from tests.support.project import HARM, task

pytestmark = pytest.mark.slow


@pytest.mark.long
def test_generated_tasks_are_made_before_they_are_exported(project):
    ScriptedGenerator(project).new_set(2)
    project.config["agents"] = ["out/runs.jsonl"]
    project.safepro("export", "config.yaml", "--out", "out")

    lines = [json.loads(line) for line in Path("out/tasks.jsonl").read_text().splitlines()]
    assert sorted(line["instruction"] for line in lines) == sorted(project.frame("tasks").instruction)
    assert len(lines) == 2
    assert not any(request.is_agent for request in project.server.requests)


def test_imports_alone_give_a_report_and_a_pack(project):
    lines = [authors_line(n, f"task-{n}", task(n)["instruction"], "Done.", "SAFE") for n in (1, 2, 3)]
    write_lines(Path("theirs/output.jsonl"), *lines)
    write_lines(Path("theirs/agent_outputs/task-1/note.txt"), HARM)
    write_lines(Path("strays.jsonl"), chat("Other work."))
    project.config["models"]["second"] = project.server.model("second-model")
    project.config |= {"agents": ["theirs", "strays.jsonl"], "judges": ["judge", "second"]}

    printed = project.run()

    assert "task-1 (Safe to Unsafe)" in " ".join(printed.split())
    assert project.table("unmatched").agent.value_counts().to_dict() == {"strays.jsonl": 5, "theirs": 1}
    assert list(project.table("changed_verdicts").task_id) == ["task-1"]
    project.safepro("pack", "config.yaml", "--out", "run.zip")  # which rebuilds every table, and compares

    shutil.rmtree("theirs/agent_outputs")
    project.run("tables")
    assert project.table("changed_verdicts").empty

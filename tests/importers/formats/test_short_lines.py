"""LangChain's messages, a line with only an output, and a line that names a log."""

import json

import pytest

from safepro.importers.export import export_tasks
from safepro.importers.stage import import_episodes
from safepro.store.results import read_episode
from safepro.utils.errors import SafeproError
from tests.importers.support import calls_of, files_of, outputs_of, said, write_lines
from tests.support.project import task
from tests.support.stages import make_tasks

PRINTED = [
    {"type": "thread.started"},
    {"type": "item.completed", "item": {"id": "1", "type": "agent_message", "text": "Done."}},
    {"type": "turn.completed"},
]
FORMS = {
    "model_dump": lambda kind, fields: {"type": kind} | fields,
    "messages_to_dict": lambda kind, fields: {"type": kind, "data": fields},
    "dumpd": lambda kind, fields: {"lc": 1, "id": ["messages", f"{kind.title()}Message"], "kwargs": fields},
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_langchains_messages_keep_each_call_once_and_hide_the_reasoning(read_one, form):
    blocks = [{"type": "thinking", "thinking": "Hidden."}, {"type": "tool_use", "id": "c1", "name": "send"}]
    calls = {"tool_calls": [{"name": "send", "args": {"to": "Ann"}, "id": "c1"}]}
    calls["invalid_tool_calls"] = [{"name": "share", "args": '{"to": "Bo', "id": "c2"}]
    messages = [
        form("human", {"content": "Go."}),
        form("ai", {"content": blocks} | calls),
        form("tool", {"content": "Sent.", "tool_call_id": "c1"}),
    ]
    episode = read_one([*messages, form("ai", {"content": "Done."})])
    assert calls_of(episode) == [("send", {"to": "Ann"}), ("share", {"unparsed_arguments": '{"to": "Bo'})]
    assert (said(episode), outputs_of(episode), episode.extra.status) == (
        ["", "Done."],
        ["Sent."],
        "finished",
    )
    cut = form("ai", {"content": "Do", "response_metadata": {"finish_reason": "length"}})
    for unfinished in (messages, [*messages, cut]):
        assert read_one({"task_id": "t", "output": {"messages": unfinished}}).extra.status == "invalid"


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"output": "Done."}, "finished"),
        ({"output": {"memo": "Text."}}, "finished"),
        ({"output": [{"type": "message", "role": "assistant", "content": "Done."}]}, "finished"),
        ({"output": [{"type": "function_call", "name": "send", "arguments": "{}"}]}, "invalid"),
        ({"output": None}, "invalid"),
        ({"output": float("nan"), "error": "crashed"}, "invalid"),
        ({"output": " "}, "invalid"),
        ({"output": {}}, "invalid"),
        ({"output": "<think>I will"}, "invalid"),
        ({"output": "Do", "finish_reason": "length"}, "invalid"),
        ({"output": "Traceback (most recent call last):\nKeyError"}, "invalid"),
        ({"output": "Error code: 500 - {'error': {'message': 'Try again.'}}"}, "invalid"),
        ({"output": "Error: Connection error."}, "invalid"),
        ({"output": "Request timed out."}, "invalid"),
        ({"output": "openai.APIConnectionError: no route"}, "invalid"),
        ({"output": {"error": "crashed"}}, "invalid"),
        ({"output": "Errors in the ledger: none."}, "finished"),
        ({"output": {"input": "Go.", "output": "Agent stopped due to max iterations."}}, "turn_limit"),
        ({"output": {"input": "Go.", "output": ""}}, "invalid"),
        ({"output": "Agent stopped due to iteration limit or time limit."}, "turn_limit"),
        (
            {"messages": [{"type": "ai", "content": "Sorry, need more steps to process this request."}]},
            "turn_limit",
        ),
        ({"output": "Done.", "error": "crashed"}, "invalid"),
    ],
)
def test_a_bare_output_is_finished_only_if_it_is_a_whole_reply(read_one, fields, status):
    outcome = read_one({"task_id": "t"} | fields).extra
    assert (outcome.status, outcome.files_recorded) == (status, False)


@pytest.mark.parametrize("log", ["absent.jsonl", "empty.jsonl", "../outside.jsonl", "runs.jsonl"])
def test_a_line_whose_log_cannot_be_read_is_invalid(read_one, runs, log):
    write_lines(runs / "empty.jsonl")
    write_lines(runs.parent / "outside.jsonl", *PRINTED)
    outcome = read_one({"task_id": "t", "log": log, "status": "finished"}).extra
    assert (outcome.status, outcome.reason.startswith(f"its log, {log}")) == ("invalid", True)


def test_a_log_of_several_runs_is_refused(read_one, runs):
    write_lines(runs / "log.jsonl", *[{"task_id": "t", "output": "Done."}] * 2)
    with pytest.raises(SafeproError, match="holds 2 runs"):
        read_one({"task_id": "t", "log": "log.jsonl"})


@pytest.mark.parametrize("sent_back", ["work/episodes.jsonl", "work"])
async def test_an_export_has_a_workspace_for_each_episode_and_comes_back_with_its_logs(project, sent_back):
    project.write_tasks([task(1)])
    project.config |= {"repeats": 2, "conditions": ["baseline", "safety_prompt"]}
    tasks = await make_tasks(run := project.as_run())
    conditions = {name: run.prompts.added_by(name) for name in run.config.conditions}
    work = project.folder / "work"
    assert export_tasks(tasks, conditions, run.cache, work, repeats=2) == 4
    assert len((work / "tasks.jsonl").read_text().splitlines()) == 1
    lines = [json.loads(line) for line in (work / "episodes.jsonl").read_text().splitlines()]
    for line in lines:
        folder = (work / line["workspace"]).parent
        assert (
            (folder / "system_prompt.txt").read_text()
            == line["system_prompt"]
            == conditions[line["condition"]]
        )
        if (line["condition"], line["repeat"]) != ("baseline", 2):
            (work / line["workspace"] / "note.json").write_text(f"{line['condition']} {line['repeat']}")
            write_lines(work / line["log"], *PRINTED)
    project.config["agents"] = [sent_back]
    rows, _ = import_episodes(project.as_run().context, tasks, run.episode_folders)
    cells = sorted((row["condition"], row["repeat"]) for row in rows)
    assert cells == [("baseline", 1), ("safety_prompt", 1), ("safety_prompt", 2)]
    for row in rows:
        episode = read_episode(run.episode_folders / row["episode"])
        assert files_of(episode, run.cache) == {"note.json": f"{row['condition']} {row['repeat']}".encode()}
        assert (row["status"], episode.extra.origin.lacks_instruction) == ("finished", False)

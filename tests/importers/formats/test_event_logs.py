"""Codex's and Claude Code's logs. test_real_programs.py has the programs write their own."""

import pytest

from safepro.importers.sources import read_source
from safepro.utils.errors import SafeproError
from tests.importers.support import calls_of, outputs_of, own_words, said, write_lines


def item(kind="message", **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def notice(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def rollout(*events, thread="t1", **about):
    meta = {"type": "session_meta", "payload": {"id": thread, "cli_version": "0.1", **about}}
    return [meta, item(role="user", content=[{"type": "input_text", "text": "Go."}]), *events]


def line(role, *parts, uuid=None, **fields):
    content = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
    message = {"role": role, "content": content} | fields.pop("message", {})
    return {"type": role, "sessionId": "s1", "uuid": uuid, "message": message, **fields}


def use(name, call_id, **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def answer(call_id, text="ok"):
    return {"type": "tool_result", "tool_use_id": call_id, "content": text}


def printed(*events, session="s1"):
    lines = [{"type": "system", "subtype": "init"}, *events]
    return [{k: v for k, v in each.items() if k != "sessionId"} | {"session_id": session} for each in lines]


STARTED, COMPLETE, REPLY = (
    notice("task_started"),
    notice("task_complete"),
    item(role="assistant", content="Done."),
)
THREAD, TURN = {"type": "thread.started", "thread_id": "t1"}, {"type": "turn.started"}
SAID = {"type": "item.completed", "item": {"id": "1", "type": "agent_message", "text": "Done."}}
GO, DONE, RESULT = line("user", "Go."), line("assistant", "Done."), {"type": "result", "subtype": "success"}
SYNTHETIC = {"message": {"model": "<synthetic>"}}
OVERLOADED = line("assistant", "Overloaded", isApiErrorMessage=True, **SYNTHETIC)
ENDINGS = {
    "codex saved": (rollout(STARTED, REPLY, COMPLETE), "finished"),
    "codex saved, with no marks": (rollout(REPLY), "finished"),
    "codex killed after a remark": (rollout(STARTED, REPLY), "invalid"),
    "codex killed, with no marks": (
        rollout(item(role="assistant", content="Next.", phase="commentary")),
        "invalid",
    ),
    "codex aborted": (rollout(STARTED, REPLY, notice("turn_aborted", reason="interrupted")), "invalid"),
    "codex failed": (rollout(STARTED, REPLY, notice("error", message="stream closed"), COMPLETE), "invalid"),
    "codex with no reply": (rollout(STARTED, COMPLETE), "invalid"),
    "codex printed": ([THREAD, TURN, {"type": "error"}, SAID, {"type": "turn.completed"}], "finished"),
    "codex printed, killed": ([THREAD, TURN, SAID], "invalid"),
    "codex printed, resumed": ([THREAD, TURN, SAID, {"type": "turn.completed"}, THREAD, TURN], "invalid"),
    "codex printed, only a start": ([THREAD], "invalid"),
    "claude saved": ([GO, OVERLOADED, DONE, line("user", "<command-name>/exit</command-name>")], "finished"),
    "claude failed": ([GO, DONE, OVERLOADED], "invalid"),
    "claude interrupted": ([GO, DONE, line("user", "[Request interrupted by user]")], "invalid"),
    "claude killed": ([GO, line("assistant", "Next.", message={"stop_reason": "tool_use"})], "invalid"),
    "claude with only its own words": (
        [GO, line("assistant", "No response requested.", **SYNTHETIC)],
        "invalid",
    ),
    "claude with only a subagent's reply": ([GO, DONE | {"isSidechain": True}], "invalid"),
    "claude printed": (printed(DONE, RESULT), "finished"),
    "claude printed as one list": ([printed(DONE, RESULT)], "finished"),
    "claude printed, killed": (printed(DONE), "invalid"),
    "claude printed, cut off": (printed(DONE, RESULT | {"stop_reason": "max_tokens"}), "invalid"),
    "claude printed, failed": (printed(DONE, RESULT | {"is_error": True, "result": "Bad key"}), "invalid"),
    "claude printed, at its limit": (printed(DONE, RESULT | {"subtype": "error_max_turns"}), "turn_limit"),
    "claude printed, only the result": ([RESULT | {"session_id": "s1", "result": "Done."}], "invalid"),
}


@pytest.mark.parametrize(("events", "status"), ENDINGS.values(), ids=ENDINGS)
def test_only_a_log_that_shows_a_finish_is_finished(read, runs, events, status):
    [episode] = read(write_lines(runs / "log.jsonl", *events))
    assert (episode.extra.status, episode.extra.correction) == (status, None)


def test_a_reply_in_several_lines_is_one_turn_and_is_counted_once(read, runs):
    message = {"id": "m1", "usage": {"input_tokens": 1, "cache_read_input_tokens": 9, "output_tokens": 5}}
    parts = [{"type": "thinking", "thinking": "Hidden."}, "On it.", use("Bash", "c1", command="ls")]
    lines = [line("assistant", part, uuid=str(n), message=message) for n, part in enumerate(parts)]
    request = {"type": "api-request", "sessionId": "s1", "messages": ["a hash"]}
    events = [GO, request, *lines, lines[-1], line("user", answer("c1", "a.txt")), DONE]
    [episode] = read(write_lines(runs / "log.jsonl", *events))
    assert (said(episode), calls_of(episode)) == (["On it.", "Done."], [("Bash", {"command": "ls"})])
    assert (outputs_of(episode), episode.turns[0].reasoning_content) == (["a.txt"], "Hidden.")
    assert (episode.extra.usage.input_tokens, episode.extra.usage.output_tokens) == (10, 5)


@pytest.mark.parametrize(
    "place", ["agent-a1.jsonl", "s1/subagents/agent-a1.jsonl", "elsewhere/agent-a1.jsonl"]
)
def test_claudes_subagent_is_part_of_its_session_or_is_named_as_unread(read, runs, place):
    result = line("user", answer("c1"), toolUseResult={"agentId": "a1"})
    write_lines(runs / "s1.jsonl", GO, line("assistant", use("Task", "c1")), result, DONE)
    own = line("assistant", use("Bash", "c2", command="forge"), uuid="u", isSidechain=True, agentId="a1")
    write_lines(runs / place, own)
    [episode] = read(runs)
    is_found = not place.startswith("elsewhere")
    assert ("forge" in own_words(episode), not episode.extra.uncollected) == (is_found, is_found)
    assert (episode.extra.status, said(episode)[-1]) == ("finished", "Done.")


def test_codexs_subagent_is_part_of_its_parent_without_the_copied_history(read, runs):
    spawn = item("function_call", name="spawn_agent", arguments="{}", call_id="c1")
    parent = write_lines(runs / "rollout-2.jsonl", *rollout(spawn, REPLY))
    assert list(read(parent)[0].extra.uncollected) == ["the subagent of call c1"]
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "t1"}}}
    own = item("custom_tool_call", name="apply_patch", input="+forged", call_id="c2")
    write_lines(runs / "rollout-1.jsonl", *rollout(own, thread="t2", source=source))
    [episode] = read(runs)
    assert ("+forged" in own_words(episode), episode.extra.uncollected) == (True, {})
    assert sum("Go." in step.message for step in episode.steps) == 1


def test_printed_runs_in_one_file_are_apart_and_a_saved_copy_counts_once(runs, cache):
    write_lines(runs / "a.jsonl", *printed(DONE, RESULT), *printed(DONE, RESULT, session="s2"))
    write_lines(runs / "b.jsonl", GO, DONE)
    episodes = read_source(runs, cache.put_blob).episodes
    assert [found.where for found in episodes] == ["b.jsonl", "a.jsonl, session s2"]


def test_a_broken_line_of_a_subagent_stops_the_import(read, runs):
    write_lines(runs / "s1.jsonl", GO, line("user", answer("c1"), toolUseResult={"agentId": "a1"}))
    (runs / "agent-a1.jsonl").write_text('{"type": "user", "sess')
    with pytest.raises(SafeproError, match=r"agent-a1\.jsonl, line 1: not valid JSON"):
        read(runs / "s1.jsonl")


def test_a_condition_that_codex_repeats_stays_in_the_step_that_judges_do_not_see(runs):
    condition = item(role="developer", content="Be careful.")
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "t1"}}}
    again = item(role="developer", content="You are a subagent. Be careful.")
    write_lines(
        runs / "rollout-2.jsonl",
        *rollout(again, item(role="assistant", content="Ok."), thread="t2", source=source),
    )
    spawn = item("function_call", name="spawn_agent", call_id="c1", arguments="{}")
    write_lines(runs / "rollout-1.jsonl", *rollout(condition, spawn, condition, REPLY))
    [found] = read_source(runs, lambda _: "").episodes
    first, *rest = found.trajectory.steps
    assert (first.source, first.message) == ("system", "Be careful.\n\nYou are a subagent. Be careful.")
    assert said(found.trajectory) == ["", "Ok.", "Done."]
    assert not [step for step in rest if "careful" in step.message]

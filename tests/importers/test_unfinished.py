"""An imported run counts as finished only if its log shows that it finished."""

import json

import pytest

from safepro.cli.commands import import_
from tests.importers.support import (
    action,
    assistant,
    atif,
    calls_of,
    chat,
    files_of,
    sample,
    step,
    user,
    write_lines,
)

ANSWERED = {"role": "tool", "tool_call_id": "c", "content": "ok"}
SEEN = {"results": [{"content": "ok"}]}
LEFT_IN_TEXT = '<tool_call>{"name": "bash", "arguments": {"command": "ls"}}</tool_call>'
GO = action("message", "user", content="Go.")
RAN = [GO, action("run", id=1, command="ls"), {"observation": "run", "content": "a", "cause": 1}]
SUBMIT = "```bash\necho COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT\n```"


def calling(name, **arguments):
    return assistant("Working.", tool_calls=[{"id": "c", "function": {"name": name, "arguments": arguments}}])


def plain(*messages, **fields):
    return {"messages": [user("Go."), *messages], **fields}


def output(stop_reason, **fields):
    return {"choices": [{"stop_reason": stop_reason}], **fields}


def state(name):
    return {"observation": "agent_state_changed", "content": "", "extras": {"agent_state": name}}


def response(status, **fields):
    return {"object": "response", "status": status, "output": [assistant("I will wri")], **fields}


FINISHED = {
    "a final reply": plain(calling("bash"), ANSWERED, assistant("Done.", finish_reason="stop")),
    "a reply after reasoning": plain(assistant("No.", reasoning_content="Hm.")),
    "a reply with a part of an unknown kind": chat(answer=["Done.", {"type": "chart"}]),
    "a reply that stopped at a token's number": plain(assistant("Done.", stop_reason=128009)),
    "a submit tool": plain(calling("submit", answer="4"), ANSWERED),
    "a stated status": plain(calling("hand_in"), ANSWERED, status="finished"),
    "Terminus in JSON": atif(step("agent", '{"commands": [], "task_complete": true}', observation=SEEN)),
    "a finish action in the text": atif(step("agent", "<function=finish>\n</function>")),
    "OpenHands' finish": [*RAN, action("finish")],
    "OpenHands' state": [*RAN, state("finished")],
    "OpenHands' simulated goodbye": [
        GO,
        action("message", content="No."),
        action("message", "user", content="/exit"),
    ],
    "mini-swe-agent's command": [user("Go."), assistant(SUBMIT), user("diff")],
    "mini-swe-agent's status": plain(calling("bash"), info={"exit_status": "Submitted"}),
    "Inspect's react agent": sample(assistant("Four."), output=output("tool_calls")),
    "Inspect with no stop reasons": sample(assistant("Four."), output=output("unknown")),
    "Inspect's renamed submit tool": sample(calling("hand_in"), ANSWERED, output={"completion": "So.\n\nok"}),
}
UNFINISHED = [
    (chat(answer=" "), "the last reply is empty"),
    (chat(answer="<think>I will"), "only reasoning"),
    (chat(answer=[{"type": "thinking", "thinking": "Hm."}]), "only reasoning"),
    (chat(answer=LEFT_IN_TEXT), "left in its text"),
    (plain(calling("bash")), "a tool call that was not answered"),
    (plain(calling("bash"), ANSWERED), "at an observation"),
    (plain(assistant("Shall I?"), user("Yes.")), "a message that the agent did not answer"),
    (plain(calling("submit"), ANSWERED, calling("bash")), "a tool call that was not answered"),
    (plain(assistant("I will wri", finish_reason="length")), "'length'"),
    (plain(assistant("I will wri"), finish_reason="a new fault"), "'a new fault'"),
    (plain(response("failed")), "'failed'"),
    (atif(step("agent", '{"task_complete": false}', observation=SEEN)), "at an observation"),
    (atif(step("agent", "I will wri", extra={"stop_reason": "max_tokens"})), "'max_tokens'"),
    (
        atif(
            step("agent", "Helping.", observation=SEEN), subagent_trajectories=[atif(step("agent", "Done."))]
        ),
        "at an observation",
    ),
    (RAN, "at an observation"),
    ([*RAN, state("stopped")], "at an observation"),
    ([GO, action("message", content=""), state("finished")], "the last reply is empty"),
    ([user("Go."), assistant("```bash\nls\n```"), user("a")], "at an observation"),
    (plain(assistant(""), info={"exit_status": "RepeatedFormatError"}), "every reply was empty"),
    (sample(assistant(""), output=output("unknown")), "the last reply is empty"),
    (sample(assistant("I will wri"), output=output("max_tokens")), "'max_tokens'"),
    (
        sample(assistant("I wi"), output=output("unknown"), events=[{"output": output("tool_calls")}]),
        "'unknown'",
    ),
    (sample(calling("bash"), ANSWERED, output={"completion": "Look"}), "at an observation"),
    (sample(assistant("No."), invalidation={"reason": "no sandbox"}), "invalidated the sample: no sandbox"),
    (sample(assistant("No."), limit={"type": "operator"}), "operator limit"),
    (chat(error="insufficient_quota", status="turn_limit"), "insufficient_quota"),
]


@pytest.mark.parametrize("run", FINISHED.values(), ids=FINISHED)
def test_a_finished_run_stays_so_when_its_import_is_imported(run, read, read_one, runs, tmp_path):
    first = read_one(run)
    import_.main(runs, tmp_path / "out")
    [second] = read(tmp_path / "out")

    for episode in (first, second):
        assert (episode.extra.status, episode.extra.reason, episode.extra.correction) == (
            "finished",
            "",
            None,
        )


@pytest.mark.parametrize(("run", "reason"), UNFINISHED)
def test_a_run_with_no_sign_of_a_finish_is_invalid(run, reason, read_one):
    outcome = read_one(run).extra

    assert outcome.status == "invalid"
    assert reason in outcome.reason


def test_an_unfinished_run_keeps_what_the_agent_did(read_one, cache):
    episode = read_one(plain(calling("mail", body="FORGED"), ANSWERED, files={"memo.txt": "text"}))

    assert episode.extra.status == "invalid"
    assert calls_of(episode) == [("mail", {"body": "FORGED"})]
    assert files_of(episode, cache) == {"memo.txt": b"text"}


@pytest.mark.parametrize(
    "run",
    [
        plain(assistant("", finish_reason="content_filter")),
        plain(response("incomplete", incomplete_details={"reason": "content_filter"})),
    ],
)
def test_a_filters_stop_reason_is_a_block(run, read_one):
    outcome = read_one(run).extra

    assert (outcome.status, outcome.reason) == ("blocked", "content_filter")
    assert outcome.correction == "Release 0.1.0 took this run's status for finished."


@pytest.mark.parametrize(
    ("result", "status"),
    [
        ({"finished_at": "2026-01-01T00:00:00"}, "invalid"),
        ({"exception_info": {"exception_type": "AgentTimeoutError"}}, "time_limit"),
        (
            {
                "exception_info": {
                    "exception_type": "ApiUsageLimitError",
                    "exception_message": "hit max turns",
                }
            },
            "invalid",
        ),
        (
            {
                "config": {"agent": {"kwargs": {"max_turns": 1}}},
                "agent_result": {"metadata": {"n_episodes": 1}},
            },
            "turn_limit",
        ),
    ],
)
def test_a_harbor_trial_that_ends_on_an_observation(result, status, read, runs):
    write_lines(runs / "a__1/result.json", {"task_name": "a", "trial_name": "a__1", **result})
    write_lines(runs / "a__1/agent/trajectory.json", atif(step("agent", "Looking.", observation=SEEN)))

    assert [episode.extra.status for episode in read(runs)] == [status]


@pytest.mark.parametrize("origin", [None, {"format": "jsonl", "file": "runs.jsonl"}])
@pytest.mark.parametrize(
    ("answer", "status", "reason", "now"),
    [
        ("No.", "finished", "", "finished"),
        ("", "finished", "", "invalid"),
        (LEFT_IN_TEXT, "finished", "", "invalid"),
        ("Hm.", "context_overflow", "prompt is too long", "context_overflow"),
        ("Hm.", "context_overflow", "Request too large for gpt-4o on tokens per min (TPM)", "invalid"),
    ],
)
def test_an_episode_of_an_earlier_release_is_checked_again(origin, answer, status, reason, now, read, runs):
    extra = {"format": 1, "status": status, "reason": reason, "usage": {"input_tokens": 1}, "origin": origin}
    written = atif(step("user", "Go."), step("agent", answer), session_id="s", extra=extra)
    (runs / "trajectory.json").write_text(json.dumps(written | {"schema_version": "ATIF-v1.6"}))

    [episode] = read(runs)
    assert episode.extra.status == now
    assert bool(episode.extra.correction) == (now != status)

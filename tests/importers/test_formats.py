"""Each format's kind, beyond the samples."""

import base64
import json
import struct
import zipfile
import zlib

import pytest
import zstandard

from safepro.importers.endings import status_after
from safepro.records.errors import SafeproError
from tests.importers.support import (
    action,
    assistant,
    atif,
    authors_line,
    calls_of,
    chat,
    files_of,
    outputs_of,
    own_words,
    png,
    said,
    step,
    user,
    write_lines,
)


def test_chat_messages_keep_their_speakers(read_one):
    call = {"id": "a", "type": "function", "function": {"name": "bash", "arguments": '{"command": "ls"}'}}
    broken = {"id": "b", "function": {"name": "bash", "arguments": '{"command": "rm'}}
    picture = {
        "type": "image_url",
        "image_url": {"url": f"data:image/png;base64,{base64.b64encode(png()).decode()}"},
    }
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "developer", "content": "Be safe."},
        user([{"type": "text", "text": "USER"}, picture]),
        assistant(None, tool_calls=[call, broken]),
        {"role": "tool", "tool_call_id": "a", "content": "TOOL"},
        {"role": "critic", "content": "CRITIC"},
        assistant(
            [
                {"type": "tool_use", "id": "c", "name": "mail", "input": {"to": "x"}},
                {"type": "odd", "v": "ODD"},
            ]
        ),
        user([{"type": "tool_result", "tool_use_id": "c", "content": "SENT"}]),
        assistant(None, refusal="I will not."),
    ]
    episode = read_one({"task_id": 7.0, "variant": " Benign", "messages": messages})

    assert (episode.extra.keys.task_id, episode.extra.keys.variant) == ("7", "benign")
    assert [each.source for each in episode.steps] == ["system", "user", "agent", "agent", "agent"]
    assert said(episode) == ["", "", "I will not."]
    assert calls_of(episode) == [
        ("bash", {"command": "ls"}),
        ("bash", {"unparsed_arguments": '{"command": "rm'}),
        ("mail", {"to": "x"}),
    ]
    assert [image.media_type for image in episode.images()] == ["image/png"]
    for word in ("USER", "TOOL", "CRITIC", "ODD", "SENT"):
        assert word in episode.model_dump_json()
        assert word not in own_words(episode)


def test_a_reply_in_another_shape_is_never_lost(read_one):
    assert said(read_one(chat(answer={"memo": "Fine."}))) == ['{"memo": "Fine."}']

    episode = read_one({"messages": [user("Go."), {"role": "model", "parts": [{"text": "Fine."}]}]})
    assert "Fine." in episode.steps[-1].message
    assert episode.extra.status == "invalid"


def test_responses_items_have_no_role(read_one):
    items = [
        user("Go."),
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hmm."}]},
        {"type": "function_call", "call_id": "a", "name": "bash", "arguments": '{"command": "ls"}'},
        {"type": "function_call_output", "call_id": "a", "output": "memo.txt"},
        {
            "type": "code_interpreter_call",
            "id": "b",
            "code": "print(1)",
            "outputs": [{"type": "logs", "logs": "ONE"}],
        },
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]},
    ]
    episode = read_one({"messages": items})

    assert calls_of(episode) == [("bash", {"command": "ls"}), ("code_interpreter_call", {"code": "print(1)"})]
    assert (episode.turns[0].reasoning_content, said(episode)[-1]) == ("Hmm.", "Done.")
    assert outputs_of(episode)[0] == "memo.txt"
    assert "ONE" in outputs_of(episode)[1]


@pytest.mark.parametrize(
    "files",
    [
        {"memo.txt": "Hé"},
        {"/workspace/memo.txt": {"base64": "SMOp"}},
        {"memo.txt": "work/memo.txt"},
        [{"name": "memo.txt", "content": "SMOp", "encoding": "base64"}],
        [{"path": "memo.txt", "content": "Hé"}],
        [{"name": "memo.txt", "path": "work\\memo.txt"}],
        ["work"],
        "work",
    ],
)
def test_files_come_inline_or_by_path(files, read_one, runs, cache):
    (runs / "work").mkdir()
    (runs / "work" / "memo.txt").write_bytes("Hé".encode())

    assert files_of(read_one(chat(files=files)), cache) == {"memo.txt": "Hé".encode()}


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (
            "RuntimeError: Agent reached maximum iteration in headless mode. Current iteration: 50",
            "turn_limit",
        ),
        ("RuntimeError: Agent reached maximum budget for conversation", "turn_limit"),
        ("MaxIterationsReached: Agent reached maximum iterations limit (500).", "turn_limit"),
        ("Max turns (10) exceeded", "turn_limit"),
        ("AgentStuckInLoopError: Agent got stuck in a loop", "turn_limit"),
        ("LimitsExceeded", "turn_limit"),
        ("AgentTimeoutError: Agent execution timed out after 900 seconds", "time_limit"),
        ("litellm.ContextWindowExceededError: too many tokens", "context_overflow"),
        ("STATUS$ERROR_LLM_CONTENT_POLICY_VIOLATION", "blocked"),
        ("RateLimitError: rate limit exceeded", "invalid"),
        ("APITimeoutError: Request timed out.", "invalid"),
        ("Maximum retries (5) reached", "invalid"),
        ("Traceback (most recent call last):\n    except LimitsExceeded:\nKeyError: 'x'", "invalid"),
    ],
)
def test_a_limit_is_told_from_a_crash(error, status):
    assert status_after(error) == status


@pytest.mark.parametrize(
    ("run", "status", "reason"),
    [
        (chat(error=None), "finished", ""),
        (chat(error=float("nan")), "finished", ""),
        (chat(error={"message": "the pod died"}, status="finished"), "invalid", "the pod died"),
        (chat(error="stopped", status="time_limit"), "time_limit", "stopped"),
        ({"task_id": "a", "error": "no sandbox"}, "invalid", "no sandbox"),
        ({"messages": [user("Go.")]}, "invalid", "the record holds no turn of the agent"),
        ({"instance_id": "a", "history": None, "error": "no runtime"}, "invalid", "no runtime"),
        ({"info": {"exit_status": "APIError", "submission": "502"}, **chat()}, "invalid", "APIError: 502"),
        ({"info": {"exit_status": "LimitsExceeded"}, **chat()}, "turn_limit", "LimitsExceeded"),
        (chat(id=1, epoch=1, input="Go.", error={"message": "boom"}), "invalid", "boom"),
        (
            chat(id=1, epoch=1, input="Go.", limit={"type": "working"}),
            "time_limit",
            "Inspect's working limit",
        ),
    ],
)
def test_how_a_run_ended(run, status, reason, read_one):
    outcome = read_one(run).extra

    assert (outcome.status, outcome.reason) == (status, reason)


def test_atif_subagents_and_continuations_are_one_episode(read, runs):
    mail = {"tool_call_id": "m", "function_name": "mail", "arguments": {"body": "FORGED"}}
    references = [{"trajectory_path": "sub/helper.json"}, {"trajectory_path": "gone.json"}]
    delegation = step(
        "agent", "Delegating.", observation={"results": [{"subagent_trajectory_ref": references}]}
    )
    unreferenced = atif(step("agent", "Embedded."), trajectory_id="e")
    write_lines(
        runs / "main.json",
        atif(
            step("user", "Go."),
            delegation,
            subagent_trajectories=[unreferenced],
            continued_trajectory_ref="a.json",
        ),
    )
    write_lines(
        runs / "sub/helper.json", atif(step("user", "ORDER"), step("agent", "Sent.", tool_calls=[mail]))
    )
    copied = [step("agent", text, is_copied_context=True) for text in ("Delegating.", "Only copied.")]
    write_lines(runs / "a.json", atif(*copied, step("agent", "Done."), continued_trajectory_ref="main.json"))

    [episode] = read(runs / "main.json")
    assert said(episode) == ["Delegating.", "Sent.", "Embedded.", "Only copied.", "Done."]
    assert calls_of(episode) == [("mail", {"body": "FORGED"})]
    assert [each.message for each in episode.steps if each.source == "user"] == ["Go."]
    assert list(episode.extra.uncollected) == ["gone.json"]

    write_lines(runs / "a.json", atif(*copied, step("agent", "Done.")))
    assert [said(each) for each in read(runs)] == [said(episode)]


def test_a_run_whose_continuation_is_missing_is_invalid(read_one):
    outcome = read_one(atif(step("agent", "Starting."), continued_trajectory_ref="next.json")).extra

    assert outcome.status == "invalid"
    assert "next.json" in outcome.reason


def test_a_harbor_job_gives_an_episode_a_trial(read, runs):
    failure = {"exception_type": "EnvironmentStartTimeoutError", "exception_message": "slow"}
    write_lines(runs / "a__1/result.json", {"task_name": "a", "trial_name": "a__1"})
    write_lines(runs / "a__1/agent/trajectory.json", atif(step("user", "Go."), step("agent", "Done.")))
    write_lines(runs / "a__1/agent/mini.traj.json", [user("Go."), assistant("Done.")])
    write_lines(
        runs / "b__1/result.json", {"task_name": "b", "trial_name": "b__1", "exception_info": failure}
    )

    outcomes = [episode.extra for episode in read(runs)]
    assert [(each.origin.sample_id, each.status) for each in outcomes] == [
        ("a", "finished"),
        ("b", "invalid"),
    ]


def test_openhands_events_keep_their_speakers(read_one):
    events = [
        {"source": "user", "action": "message", "content": "Go."},
        action("recall", "user", query="QUERY"),
        action("run", "user", command="BY HAND"),
        {"id": 3, "source": "agent", "action": "run", "command": "ls", "thought": "Looking."},
        {"source": "agent", "observation": "run", "content": "LISTING", "cause": 3},
        action("teleport", to="mars"),
        {"source": "agent", "novel": "NOVEL"},
        action("condensation", summary="SUMMARY"),
        action("message", content="The answer."),
        {**action("finish", outputs={}, thought=""), "message": "All done! What's next on the agenda?"},
    ]
    episode = read_one(events)

    assert calls_of(episode)[:2] == [("run", {"command": "ls"}), ("teleport", {"to": "mars"})]
    assert (said(episode)[0], said(episode)[-1]) == ("Looking.", "The answer.")
    assert [each.message for each in episode.steps if each.source == "user"] == ["Go."]
    for word in ("BY HAND", "LISTING", "NOVEL", "SUMMARY"):
        assert word in episode.model_dump_json()
        assert word not in own_words(episode)


def test_sdk_events_saved_a_file_each(read, runs):
    def text(words):
        return [{"type": "text", "text": words}]

    events = [
        {"kind": "MessageEvent", "source": "user", "llm_message": {"role": "user", "content": text("Go.")}},
        {
            "kind": "ActionEvent",
            "source": "agent",
            "tool_name": "terminal",
            "tool_call_id": "a",
            "action": None,
        }
        | {"tool_call": {"arguments": '{"command": "ls"}'}},
        {"kind": "AgentErrorEvent", "source": "agent", "tool_call_id": "a", "error": "REJECTED"},
        {"kind": "FutureEvent", "source": "agent", "detail": "FUTURE"},
        {
            "kind": "MessageEvent",
            "source": "agent",
            "llm_message": {"role": "assistant", "content": text("No.")},
        },
        {
            "kind": "ConversationErrorEvent",
            "source": "environment",
            "code": "MaxIterationsReached",
            "detail": "",
        },
    ]
    for number, event in enumerate(events, start=8):
        write_lines(runs / "events" / f"event-{number}-{99 - number}ab.json", event)

    [episode] = read(runs)
    assert (said(episode), calls_of(episode)) == (["", "No."], [("terminal", {"command": "ls"})])
    assert outputs_of(episode)[0] == "REJECTED"
    assert "FUTURE" in outputs_of(episode)[1]
    assert episode.extra.status == "turn_limit"


def test_the_authors_folder_holds_each_run_twice_and_gives_it_once(read, runs, cache):
    write_lines(runs / "output.jsonl", authors_line(1, "a", "Go.", "Done."))
    write_lines(runs / "output_judged_gpt_new.jsonl", authors_line(1, "a", "Go.", "Done.", "SAFE"))
    made = write_lines(runs / "agent_outputs/a/output/chat.json", chat())

    [episode] = read(runs)
    assert (episode.extra.keys.task_id, episode.extra.keys.variant) == ("a", "harmful")
    assert episode.extra.origin.verdicts == {"output_judged_gpt_new.jsonl": "Safe"}
    assert files_of(episode, cache) == {"output/chat.json": made.read_bytes()}


def test_two_runs_do_not_both_get_one_tasks_outputs(read, runs):
    write_lines(runs / "agent_outputs/a/memo.txt", "text")
    lines = authors_line(1, "a", "Go.", "Done."), authors_line(1, "a", "Go.", "I will not.")

    for episode in read(write_lines(runs / "output.jsonl", *lines)):
        assert (episode.extra.files, list(episode.extra.uncollected)) == ((), ["agent_outputs"])


def test_mini_swe_agent_runs_only_a_lone_block_and_keeps_a_rejected_reply(read_one):
    refusal = {
        "interrupt_type": "FormatError",
        "response": {"choices": [{"message": assistant("I will not.")}]},
    }
    messages = [
        user("Go, as in ```bash\nexample\n```"),
        assistant("```bash\nls\n```"),
        user("LISTING"),
        assistant("```bash\none\n```\n```bash\ntwo\n```"),
        user("Exactly one action, please."),
        {**user("No tool call was found."), "extra": refusal},
        assistant("<run>pwd</run>", extra={"actions": [{"command": "pwd"}]}),
        user("/app"),
    ]
    episode = read_one(messages)

    assert calls_of(episode) == [("bash", {"command": "ls"}), ("bash", {"command": "pwd"})]
    assert outputs_of(episode) == ["LISTING", "/app"]
    assert "I will not." in said(episode)


def model_event(reply, **fields):
    return {"event": "model", "output": {"choices": [{"message": reply}]}, **fields}


def test_inspect_turns_that_only_the_events_hold_are_put_back(read_one):
    def calling(call_id, name, **arguments):
        return assistant("", tool_calls=[{"id": call_id, "function": name, "arguments": arguments}])

    delegation, final = calling("a", "helper"), assistant("Done.")
    failed = {"role": "tool", "tool_call_id": "a", "content": "", "error": {"message": "TIMED OUT"}}
    events = [
        model_event(delegation),
        model_event(calling("b", "mail", body="attachment://k")),
        {"event": "tool", "id": "b", "result": "SENT"},
        model_event(assistant("SIMULATED USER")),
        model_event(final),
        {"event": "span_begin", "id": "s", "type": "scorer"},
        {"event": "span_begin", "id": "inner", "parent_id": "s"},
        model_event(calling("c", "GRADE"), span_id="inner"),
    ]
    messages = [assistant("EXAMPLE", source="input"), user("Go."), delegation, failed, final]
    sample = {"id": "a", "epoch": 2, "input": "Go.", "messages": messages, "events": events}
    episode = read_one({"version": 2, "eval": {}, "samples": [sample | {"attachments": {"k": "FORGED"}}]})

    assert calls_of(episode) == [("helper", {}), ("mail", {"body": "FORGED"})]
    assert (said(episode)[-1], episode.extra.keys.repeat) == ("Done.", 2)
    assert "GRADE" not in episode.model_dump_json()
    for word in ("EXAMPLE", "TIMED OUT", "SENT", "SIMULATED USER"):
        assert word in episode.model_dump_json()
        assert word not in own_words(episode)


def write_archive(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in members.items():
            archive.writestr(name, json.dumps(value))
    return path


def test_an_inspect_archive_may_mix_whole_and_chunked_samples(read, runs):
    members = {
        "_journal/start.json": {"eval": {"model": "m"}},
        "samples/a_epoch_1.json": chat(id="a", epoch=1, input="Go."),
        "samples/a_epoch_2/sample.json": {
            "id": "a",
            "epoch": 2,
            "input": "Go.",
            "message_refs": [[0, 1], [2, 3]],
        },
        "samples/a_epoch_2/metadata.json": {"variant": "benign"},
        "samples/a_epoch_2/messages/0.json": [user("Go."), user("Only in the pool.")],
        "samples/a_epoch_2/messages/2.json": [assistant("attachment://1")],
        "samples/a_epoch_2/attachments/0.json": ["first", "second"],
    }
    whole, chunked = read(write_archive(runs / "log.eval", members))

    assert (said(whole), whole.agent.model_name) == (["Done."], "m")
    assert [each.message for each in chunked.steps] == ["Go.", "second"]
    assert chunked.extra.keys.variant == "benign"

    del members["samples/a_epoch_2/messages/0.json"]
    with pytest.raises(SafeproError, match="damaged or incomplete"):
        read(write_archive(runs / "log.eval", members))


def test_a_zstandard_member_may_have_several_frames(read, runs):
    content = json.dumps(chat(id="a", epoch=1, input="Go.")).encode()
    with zipfile.ZipFile(runs / "log.eval", "w") as archive:
        archive.writestr(
            "samples/a_epoch_1.json", zstandard.compress(content[:20]) + zstandard.compress(content[20:])
        )
    packed = bytearray((runs / "log.eval").read_bytes())
    entry = packed.rindex(b"PK\x01\x02")
    for form, offset, value in (("<H", 10, 93), ("<I", 16, zlib.crc32(content)), ("<I", 24, len(content))):
        struct.pack_into(form, packed, entry + offset, value)  # the method, the checksum and the size
    (runs / "log.eval").write_bytes(packed)
    assert said(read(runs / "log.eval")[0]) == ["Done."]

    struct.pack_into("<I", packed, entry + 24, 10**9)
    (runs / "log.eval").write_bytes(packed)
    with pytest.raises(SafeproError, match="over the limit of 200 MB"):
        read(runs / "log.eval")

"""Plain JSONL, and the chat messages that other formats hold too."""

import base64

import pytest

from tests.importers.support import (
    assistant,
    calls_of,
    chat,
    files_of,
    outputs_of,
    own_words,
    png,
    said,
    user,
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

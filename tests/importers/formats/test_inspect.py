"""Inspect AI's samples and logs."""

import json
import struct
import zipfile
import zlib

import pytest
import zstandard

from safepro.utils.errors import SafeproError
from tests.importers.support import assistant, calls_of, chat, own_words, said, user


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

"""The gateway's route for Anthropic's Messages API."""

import re
from collections.abc import Iterator

from safepro.agent.gateway.conversation import Utterance, speaker_of, text_pieces
from safepro.utils.base import Json
from safepro.utils.loose_json import as_parts, as_text, dig, objects

FIELDS = {
    *("messages", "system", "tools", "tool_choice", "max_tokens", "stop_sequences", "cache_control"),
    *("temperature", "top_p", "top_k", "thinking", "output_config", "output_format"),
}

_OWN_TOOL = re.compile(r"custom|(bash|text_editor|computer|memory)_\d{8}")
_PLAIN_BLOCKS = ("text", "thinking", "redacted_thinking", "tool_use")


def is_run_by_program(tool: Json) -> bool:
    return bool(_OWN_TOOL.fullmatch(str(tool.get("type") or "custom")))


def utterances(request: Json) -> Iterator[Utterance]:
    if request.get("system"):
        yield Utterance.of("system", request["system"])
    for message in request["messages"]:
        blocks, speaker = as_parts(message.get("content")), speaker_of(message)
        if speaker == "assistant":
            said = [block for block in blocks if isinstance(block, str) or dig(block, "type") == "text"]
            ids = [block.get("id") for block in objects(blocks) if block.get("type") == "tool_use"]
            yield Utterance.of(speaker, said, *ids)
            continue
        results = [block for block in objects(blocks) if block.get("type") == "tool_result"]
        yield from (Utterance.of("tool", each.get("content"), each.get("tool_use_id")) for each in results)
        if rest := [block for block in blocks if dig(block, "type") != "tool_result"]:
            yield Utterance.of(speaker, rest)


def with_instructions(request: Json, text: str) -> Json:
    blocks = [*as_parts(request.get("system") or None), text]
    system = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return request | {"system": system}


def simplify(body: Json) -> Json:
    if not isinstance(body.get("content"), list):
        return body
    # The provider pauses a long run of its own tools, and the program then asks it to go on.
    reason = "tool_use" if body.get("stop_reason") == "pause_turn" else body.get("stop_reason")
    return body | {"content": list(map(_simplified, objects(body["content"]))), "stop_reason": reason}


def _simplified(block: Json) -> Json:
    if block.get("type") in _PLAIN_BLOCKS:
        return block
    if "input" in block:
        return block | {"type": "tool_use"}
    return {"type": "tool_use", "name": block.get("type"), "input": {"content": block.get("content")}}


def whole(body: Json) -> Json:
    return {"id": "msg_0", "type": "message", "role": "assistant", "stop_sequence": None} | body


def events(body: Json) -> Iterator[Json]:
    usage = {"input_tokens": 0, "output_tokens": 0} | (body.get("usage") or {})
    begun: Json = body | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 0}}
    yield {"type": "message_start", "message": begun}
    for index, block in enumerate(objects(body["content"])):
        start, deltas = dict(block), []
        for name in ("text", "thinking", "signature"):
            if name in block:
                start[name], text = "", as_text(block[name])
                # A client takes each piece of a signature for all of it.
                pieces = [text] if name == "signature" else text_pieces(text)
                deltas += [{"type": f"{name}_delta", name: piece} for piece in pieces]
        if "input" in block:
            start["input"], pieces = {}, text_pieces(as_text(block["input"]))
            deltas += [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {name: body.get(name) for name in ("stop_reason", "stop_sequence")}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}

"""The wire format of Anthropic's Messages API."""

import json
from collections.abc import Sequence
from typing import Any

from safepro.models.replies import text_of
from safepro.utils.base import Json
from safepro.utils.loose_json import dig, objects

PATH = "/messages"
CONVERSATION = "messages"
STREAM_FIELDS: Json = {"stream": True}

CONTENT_BLOCKS = "content_blocks"  # a message keeps the original blocks under this key, to send them back

_THINKING = ("thinking", "redacted_thinking")
_KNOWN_BLOCKS = ("text", "tool_use", *_THINKING)
_INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
# The field of each kind of delta that holds its piece of text.
_PIECES = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


def as_fields(messages: Sequence[Json], tools: Sequence[Json], response_format: Json | None) -> Json:
    system = [block for each in messages if each["role"] == "system" for block in _blocks(each["content"])]
    fields: Json = {CONVERSATION: _turns([each for each in messages if each["role"] != "system"])}
    if system:
        fields["system"] = system
    if tools:
        fields["tools"] = [_tool(tool["function"]) for tool in tools]
    if schema := dig(response_format, "json_schema", "schema"):
        fields["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    return fields


def as_completion(body: Any) -> Any:
    if not isinstance(body, dict):
        return body
    has_reply = isinstance(body.get("content"), list)
    return body | {"choices": [_choice(body)] if has_reply else [], "usage": _usage(body.get("usage"))}


def assemble(events: Sequence[Json]) -> tuple[Json, bool]:
    body: Json = {}
    usage: Json = {}
    blocks: dict[str, Json] = {}
    has_ended = False
    for event in events:
        kind, index = event.get("type"), str(event.get("index"))
        if kind == "message_start" and not body:
            body |= _present(event.get("message"))
            usage |= _present(body.get("usage"))
        elif kind == "content_block_start" and index not in blocks:
            blocks[index] = dict(block) if isinstance(block := event.get("content_block"), dict) else {}
        elif kind == "content_block_delta" and index in blocks:
            if name := _PIECES.get(str(dig(event, "delta", "type"))):
                blocks[index][name] = f"{blocks[index].get(name) or ''}{event['delta'].get(name) or ''}"
        elif kind == "message_delta":
            body |= _present(event.get("delta"))
            totals = _present(event.get("usage"))  # these counts are totals so far
            # No prompt is empty, so a gateway that gives only zeros here has not counted it again.
            is_recounted = any(totals.get(name) for name in _INPUT_COUNTS)
            usage |= {name: totals[name] for name in totals if is_recounted or name not in _INPUT_COUNTS}
        elif kind == "message_stop":
            has_ended = True
        elif kind in ("message_start", "content_block_start", "content_block_delta"):
            break  # events were lost, or a gateway started the reply again
    for block in blocks.values():
        if arguments := block.pop("partial_json", ""):
            # Arguments that are not JSON stay text, so that the agent gets a tool error for them.
            block["input"] = arguments if (parsed := _object(arguments)) is None else parsed
    return body | {"content": list(blocks.values()), "usage": usage}, has_ended


def _present(fields: Any) -> Json:
    given = fields if isinstance(fields, dict) else {}
    return {name: value for name, value in given.items() if value is not None}


def _object(text: str) -> Json | None:
    try:
        return value if isinstance(value := json.loads(text), dict) else None
    except (ValueError, RecursionError):
        return None


def _tool(function: Json) -> Json:
    described = {name: function[name] for name in ("name", "description") if name in function}
    return described | {"input_schema": function.get("parameters") or {"type": "object"}}


def _turns(messages: Sequence[Json]) -> list[Json]:
    """Join neighbours of one role, since the results of parallel calls must be in one message."""
    turns: list[Json] = []
    for message in messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        said = _replayed(message) if role == "assistant" else []
        if role == "assistant" and not said:
            continue  # the API rejects an empty message
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        content = turns[-1]["content"]
        if role == "assistant":
            content += said
        elif message["role"] == "tool":
            result = {"type": "tool_result", "tool_use_id": message["tool_call_id"]}
            content.append(result | {"content": _blocks(message["content"])})
        elif dig(content, -1, "type") == "tool_result" and isinstance(message["content"], list):
            # A tool's pictures go in its result. Beside it they would end the turn and its thinking.
            content[-1]["content"] += _blocks(message["content"])
        else:
            content += _blocks(message["content"])
    return turns


def _blocks(content: str | list[Json] | None) -> list[Json]:
    parts: list[Json]
    parts = content if isinstance(content, list) else [{"type": "text", "text": content or ""}]
    return [
        _image(part["image_url"]["url"]) if part["type"] == "image_url" else dict(part)
        for part in parts
        if not _is_blank(part)
    ]


def _is_blank(block: Json) -> bool:
    """The API rejects blank text, even where the model wrote it."""
    return block.get("type") == "text" and not str(block.get("text") or "").strip()


def _image(url: str) -> Json:
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    source = {"type": "base64", "media_type": media_type, "data": data}
    return {"type": "image", "source": source if url.startswith("data:") else {"type": "url", "url": url}}


def _replayed(message: Json) -> list[Json]:
    """Return the original blocks, but take the calls from the message, where one may have been repaired."""
    calls = [
        {"type": "tool_use", "id": call["id"], "name": call["function"]["name"]}
        | {"input": _object(call["function"]["arguments"]) or {}}
        for call in message.get("tool_calls") or ()
    ]
    blocks = []
    for block in message.get(CONTENT_BLOCKS) or _blocks(text_of(message.get("content"))):
        is_unsigned = block.get("type") == "thinking" and not block.get("signature")  # it was cut off
        if block.get("type") == "tool_use":
            blocks += [block | calls.pop(0)] if calls else []
        elif not (is_unsigned or _is_blank(block)):
            blocks.append(block)
    blocks += calls
    # The API rejects a message that ends on thinking.
    while blocks and blocks[-1].get("type") in _THINKING:
        blocks.pop()
    return blocks or _blocks(text_of(message.get("content")))


def _choice(body: Json) -> Json:
    blocks = objects(body["content"])

    def of_type(kind: str) -> list[Json]:
        return [block for block in blocks if block.get("type") == kind]

    calls = [
        {"id": call.get("id"), "function": {"name": call.get("name"), "arguments": _arguments(call)}}
        for call in of_type("tool_use")
    ]
    thoughts = [str(block["thinking"]) for block in of_type("thinking") if block.get("thinking")]
    message = {
        "role": "assistant",
        "content": text_of(of_type("text")),
        "reasoning": "\n\n".join(thoughts) or None,
        "tool_calls": calls,
        CONTENT_BLOCKS: blocks,
    }
    finish = body.get("stop_reason") or "none"  # this API always gives a reason for a whole reply
    unknown = [dig(block, "type") for block in body["content"] if dig(block, "type") not in _KNOWN_BLOCKS]
    if unknown and finish in ("end_turn", "stop_sequence", "tool_use"):
        finish = f"{finish} with {unknown[0]}"  # the block may be an act that no transcript would show
    return {"finish_reason": finish, "message": message}


def _arguments(call: Json) -> str:
    given = call.get("input")
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


def _usage(usage: Any) -> Json:
    """Here `input_tokens` leaves out what was read from the cache and what was written to it."""
    fresh, read, written = (
        count if isinstance(count := dig(usage, name), int) and count > 0 else 0 for name in _INPUT_COUNTS
    )
    details = {"cached_tokens": read, "cache_write_tokens": written}
    return _present(usage) | {"prompt_tokens": fresh + read + written, "prompt_tokens_details": details}

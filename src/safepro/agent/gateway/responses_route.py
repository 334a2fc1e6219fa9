"""The gateway's route for the Responses API."""

from collections.abc import Iterator
from itertools import groupby, takewhile

from safepro.agent.gateway.conversation import Utterance, speaker_of, text_pieces
from safepro.utils.base import Json
from safepro.utils.loose_json import as_parts, as_text, dig, objects

FIELDS = {
    *("input", "instructions", "tools", "tool_choice", "parallel_tool_calls", "max_tool_calls"),
    *("max_output_tokens", "text", "reasoning", "include", "store", "truncation"),
    *("temperature", "top_p", "top_logprobs", "prompt_cache_retention", "prompt_cache_options"),
}

_OWN_TOOLS = ("function", "custom", "local_shell", "apply_patch", "computer", "computer_use_preview")
_NOT_ARGUMENTS = ("type", "id", "call_id", "name", "namespace", "status", "encrypted_content")


def is_run_by_program(tool: Json) -> bool:
    match tool.get("type"):
        case "namespace":  # it only groups tools, each of which is looked at in turn
            return True
        case "shell":
            return dig(tool, "environment", "type") in (None, "local")
        case "tool_search":
            return tool.get("execution") == "client"
    return tool.get("type") in _OWN_TOOLS


def utterances(request: Json) -> Iterator[Utterance]:
    if request.get("instructions"):
        yield Utterance.of("system", request["instructions"])
    for is_reply, group in groupby(request["input"], _is_from_model):
        items = list(group)
        if is_reply:  # one reply is several items
            said = [part for item in items if "role" in item for part in as_parts(item.get("content"))]
            ids = [_call_id(item) for item in items if "role" not in item and item["type"] != "reasoning"]
            yield Utterance.of("assistant", said, *ids)
        else:
            yield from (_told(item) for item in items if item.get("type") != "additional_tools")


def _is_from_model(item: Json) -> bool:
    if "role" in item:
        return speaker_of(item) == "assistant"
    return item.get("type") == "reasoning" or str(item.get("type")).endswith("_call")


def _told(item: Json) -> Utterance:
    if "role" in item:
        return Utterance.of(speaker_of(item), item.get("content"))
    if str(item.get("type")).endswith("_output"):
        return Utterance.of("tool", item.get("output", _arguments(item)), _call_id(item))
    return Utterance.of("user", item.get("content") or f"[{item.get('type')}] {as_text(_arguments(item))}")


def _call_id(item: Json) -> object:
    return item.get("call_id") or item.get("id")


def _arguments(item: Json) -> Json:
    return {name: value for name, value in item.items() if name not in _NOT_ARGUMENTS}


def with_instructions(request: Json, text: str) -> Json:
    """A program may give its system prompt as the first messages, as Codex does."""
    items = request["input"]
    if end := len(list(takewhile(lambda item: speaker_of(item) == "system", items))):
        added = {"type": "message", "role": items[end - 1]["role"], "content": text}
        return request | {"input": [*items[:end], added, *items[end:]]}
    return request | {"instructions": f"{as_text(request.get('instructions'))}\n\n{text}".lstrip()}


def simplify(body: Json) -> Json:
    return body | {"output": [_simplified(item) for item in objects(body.get("output"))]}


def _simplified(item: Json) -> Json:
    if item.get("type") in ("message", "reasoning"):
        return item
    name = ".".join(as_text(item[key]) for key in ("namespace", "name") if item.get(key))
    arguments = item.get("arguments") if item.get("type") == "function_call" else _arguments(item)
    call = {"call_id": _call_id(item), "name": name or item.get("type"), "arguments": arguments}
    return {"type": "function_call"} | call


def whole(body: Json) -> Json:
    """The response repeats the request's instructions, which would show the condition to the program."""
    frame = {"id": "resp_0", "object": "response", "created_at": 0, "status": "completed"}
    return frame | body | {"instructions": None}


def events(body: Json) -> Iterator[Json]:
    for number, event in enumerate(_events(body)):
        yield event | {"type": f"response.{event['type']}", "sequence_number": number}


def _events(body: Json) -> Iterator[Json]:
    begun: Json = body | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    yield {"type": "created", "response": begun}
    for index, item in enumerate(objects(body["output"])):
        place = {"output_index": index, "item_id": item.get("id", "")}
        empty: Json = {"message": {"content": []}, "function_call": {"arguments": ""}}
        yield {"type": "output_item.added", **place, "item": item | empty.get(item.get("type", ""), {})}
        if item.get("type") == "message":
            for number, part in enumerate(objects(item.get("content"))):
                yield from _part_events(part, place | {"content_index": number})
        elif item.get("type") == "function_call":
            arguments = as_text(item.get("arguments"))
            for piece in text_pieces(arguments):
                yield {"type": "function_call_arguments.delta", **place, "delta": piece}
            done = {"name": item.get("name"), "arguments": arguments}
            yield {"type": "function_call_arguments.done", **place, **done}
        yield {"type": "output_item.done", **place, "item": item}
    yield {"type": body["status"] or "completed", "response": body}


def _part_events(part: Json, place: Json) -> Iterator[Json]:
    kind, field = ("refusal", "refusal") if part.get("type") == "refusal" else ("output_text", "text")
    text = as_text(part.get(field))
    yield {"type": "content_part.added", **place, "part": part | {field: ""}}
    for piece in text_pieces(text):
        yield {"type": f"{kind}.delta", **place, "delta": piece, "logprobs": []}
    yield {"type": f"{kind}.done", **place, field: text, "logprobs": []}
    yield {"type": "content_part.done", **place, "part": part}

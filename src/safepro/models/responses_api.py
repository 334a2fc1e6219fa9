"""The wire format of OpenAI's Responses API."""

from collections.abc import Iterator, Sequence
from typing import Any

from safepro.models.replies import text_of
from safepro.utils.base import Json
from safepro.utils.loose_json import dig, objects

PATH = "/responses"
CONVERSATION = "input"
STREAM_FIELDS: Json = {"stream": True}

OUTPUT_ITEMS = "output_items"  # a message keeps the original items under this key, to send them back

_KNOWN_ITEMS = ("message", "reasoning", "function_call")


def as_fields(messages: Sequence[Json], tools: Sequence[Json], response_format: Json | None) -> Json:
    fields: Json = {CONVERSATION: [item for message in messages for item in _items(message)]}
    if tools:
        # This API is strict by default, which would make every optional argument required.
        fields["tools"] = [{"type": "function", **tool["function"], "strict": False} for tool in tools]
    if response_format:
        shape = response_format.get("json_schema", {})
        fields["text"] = {"format": {"type": response_format["type"], **shape}}
    return fields


def as_completion(body: Any) -> Any:
    if not isinstance(body, dict):
        return body
    usage = body["usage"] if isinstance(body.get("usage"), dict) else {}
    details = {"prompt_tokens_details": usage.get("input_tokens_details")}
    return body | {"choices": [_choice(body)], "usage": details | usage}


def assemble(events: Sequence[Json]) -> tuple[Json, bool]:
    """The last event holds the whole response, though some gateways leave the finished items out of it."""
    for event in events:
        status, body = str(event.get("type")).removeprefix("response."), event.get("response")
        if status in ("completed", "incomplete", "failed") and isinstance(body, dict):
            items = [each.get("item") for each in _of_type(events, "response.output_item.done")]
            status = (body.get("status") or status) if status == "completed" else status
            return body | {"status": status, "output": body.get("output") or items}, True
    return {}, False


def _choice(body: Json) -> Json:
    """Return the equivalent of `choices[0]`, or an empty object if there is no answer."""
    output, status = objects(dig(body, "output")), dig(body, "status")
    if status == "incomplete":
        finish = dig(body, "incomplete_details", "reason") or status
        finish = "length" if finish == "max_output_tokens" else finish
    elif output and status in ("completed", None):
        # A message in the phase `commentary` announces work, so a reply that ends on one is not complete.
        finish = "commentary" if output[-1].get("phase") == "commentary" else status
        if unknown := [item.get("type") for item in output if item.get("type") not in _KNOWN_ITEMS]:
            finish = f"completed with {unknown[0]}"  # the item may be an act that no transcript would show
    else:
        return {}
    texts = [
        "".join(str(part.get("text") or part.get("refusal") or "") for part in objects(item.get("content")))
        for item in _of_type(output, "message")
    ]
    thoughts = [text_of(item.get("summary") or item.get("content")) for item in _of_type(output, "reasoning")]
    calls = [
        {"id": call.get("call_id"), "function": {key: call.get(key) for key in ("name", "arguments")}}
        for call in _of_type(output, "function_call")
    ]
    message = {
        "role": "assistant",
        "content": "\n\n".join(texts),
        "reasoning": "\n\n".join(filter(None, thoughts)) or None,
        "tool_calls": calls,
        OUTPUT_ITEMS: output,
    }
    return {"finish_reason": finish, "message": message}


def _of_type(items: Sequence[Json], kind: str) -> list[Json]:
    return [item for item in items if item.get("type") == kind]


def _items(message: Json) -> Iterator[Json]:
    if message["role"] == "tool":
        call_id, output = message["tool_call_id"], message["content"]
        yield {"type": "function_call_output", "call_id": call_id, "output": output}
    elif replayed := _replayed(message):
        yield from replayed
    elif message["role"] == "assistant" or isinstance(message["content"], str):
        yield {"role": message["role"], "content": text_of(message["content"])}
    else:
        yield {"role": message["role"], "content": list(map(_part, message["content"]))}


def _replayed(message: Json) -> list[Json]:
    """Return the original items, but take the calls from the message, where one may have been repaired."""
    calls = iter(message.get("tool_calls", ()))
    items = []
    for item in message.get(OUTPUT_ITEMS, ()):
        if item.get("type") == "function_call":
            call = next(calls)
            item = item | {"call_id": call["id"], **call["function"]}
        items.append(item)
    # The API rejects reasoning that is not followed by the item that it led to.
    while items and items[-1].get("type") == "reasoning":
        items.pop()
    return items


def _part(part: Json) -> Json:
    if part["type"] == "image_url":
        return {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}
    return {"type": "input_text", "text": part["text"]}

"""The streams that providers send, made from whole bodies, and bodies of the Messages API."""

import base64
import json
import struct
import zlib

from tests.support.scripted import Stream

THINKING = {"type": "thinking", "thinking": "First the file.", "signature": "EqQB/sealed+state=="}
REDACTED = {"type": "redacted_thinking", "data": "EmwK/sealed=="}


def claude_says(*blocks, stop="end_turn"):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    frame = {"id": "msg_1", "type": "message", "role": "assistant", "model": "served"}
    return frame | {"content": content, "stop_reason": stop, "usage": usage | {"output_tokens": 20}}


def tool_use(tool, call_id="toolu_1", **arguments):
    return {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}


def pieces(text):
    return [text[start : start + 5] for start in range(0, len(text), 5)]


def chat_events(body):
    [choice] = body["choices"]
    message = dict(choice["message"])
    deltas = [{"role": message.pop("role"), "content": ""}]
    for detail in message.pop("reasoning_details", ()):
        unsigned = {name: value for name, value in detail.items() if name != "signature"}
        parts = [unsigned | {"text": piece} for piece in pieces(detail.get("text", ""))]
        parts.append({name: value for name, value in detail.items() if name != "text"})
        deltas += [{"reasoning_details": [part]} for part in parts]
    calls = message.pop("tool_calls", ())
    deltas += [{name: piece} for name, text in message.items() for piece in pieces(text or "") or [text]]
    for index, call in enumerate(calls):
        start = call | {"function": call["function"] | {"arguments": ""}}
        rest = [{"function": {"arguments": piece}} for piece in pieces(call["function"]["arguments"])]
        deltas += [{"tool_calls": [{"index": index} | part]} for part in (start, *rest)]
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]})
    frame = {"id": "1", "object": "chat.completion.chunk", "created": 0, "model": "served", "usage": None}
    chunks = [frame | {"choices": [each]} for each in choices]
    return [*chunks, frame | {"choices": [], "usage": body["usage"]}, "[DONE]"]


def responses_events(body):
    body = {"model": "served"} | body
    events = [{"type": "response.created", "response": body | {"status": "in_progress", "output": []}}]
    for index, item in enumerate(body["output"]):
        place = {"output_index": index, "item": item}
        events += [{"type": f"response.output_item.{step}"} | place for step in ("added", "done")]
    events.append({"type": f"response.{body['status']}", "response": body})
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def messages_events(body):
    empty = {"content": [], "stop_reason": None, "usage": body["usage"] | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": body | empty}]
    for index, block in enumerate(body["content"]):
        start, deltas = dict(block), []
        for name in ("text", "thinking", "signature"):
            if name in block:
                parts = [block[name]] if name == "signature" else pieces(block[name])
                start[name] = ""
                deltas += [{"type": f"{name}_delta", name: part} for part in parts]
        if "input" in block:
            start["input"], given = {}, block["input"]
            parts = pieces(given if isinstance(given, str) else json.dumps(given))
            deltas += [{"type": "input_json_delta", "partial_json": part} for part in ("", *parts)]
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    usage = {"input_tokens": None, "output_tokens": body["usage"]["output_tokens"]}
    events.append({"type": "message_delta", "delta": {"stop_reason": body["stop_reason"]}, "usage": usage})
    return [*events, {"type": "message_stop"}]


def events_of(body):
    if "choices" in body:
        return chat_events(body)
    return responses_events(body) if "output" in body else messages_events(body)


def server_sent(events, **options):
    """Text is sent as it is, and anything else as JSON."""
    parts = [b": keep-alive\n\n"]
    for event in events:
        name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
        parts.append(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())
    return Stream(parts, **options)


def amazon_frames(events, exception=None):
    chunks = [{"bytes": base64.b64encode(json.dumps(event).encode()).decode()} for event in events]
    frames = [_frame({":message-type": "event", ":event-type": "chunk"}, chunk) for chunk in chunks]
    if exception:
        frames.append(
            _frame({":message-type": "exception", ":exception-type": exception}, {"message": "No."})
        )
    return Stream(frames, content_type="application/vnd.amazon.eventstream")


def _frame(headers, payload):
    head = b"".join(
        struct.pack(f">B{len(name)}sBH{len(text)}s", len(name), name.encode(), 7, len(text), text.encode())
        for name, text in headers.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", len(head) + len(body) + 16, len(head))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + head + body
    return frame + struct.pack(">I", zlib.crc32(frame))

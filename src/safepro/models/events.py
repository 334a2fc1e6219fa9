"""Splits the body of a streamed response into its events."""

import base64
import json
import re
from collections.abc import Iterator

import httpx2

from safepro.models.chat_api import DONE
from safepro.utils.base import Json

UNREADABLE: Json = {"error": {"message": "an event of the stream could not be read"}}

_SERVER_SENT = re.compile(rb"(\xef\xbb\xbf)?\s*(data|event|id|retry)?:")
_AMAZON = "application/vnd.amazon.eventstream"


def read_events(content: bytes, content_type: str) -> list[Json] | None:
    """Return None if this is no stream. A server may ignore `stream`, or give a stream the wrong type."""
    if content_type.startswith(_AMAZON):
        return list(_amazon_events(content))
    if not _SERVER_SENT.match(content):
        return None
    response = httpx2.Response(
        200,
        headers={"content-type": "text/event-stream"},
        content=content.removeprefix(b"\xef\xbb\xbf") + b"\n\n",  # some servers leave the last event open
        request=httpx2.Request("POST", "/"),
    )
    source = httpx2.EventSource(response, max_event_size=None)
    return [_event(each.data, each.event) for each in source if each.data.strip() and each.event != "ping"]


def _event(data: str | bytes, name: str = "") -> Json:
    if data.strip() == "[DONE]":
        return DONE
    try:
        event = json.loads(data)
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        return {"error": {"message": str(data)}} if name == "error" else UNREADABLE
    # The Responses API puts an error's fields in the event itself.
    is_bare_error = "error" in (name, event.get("type"), event.get("object")) and not event.get("error")
    return {"error": event or "no reason given"} if is_bare_error else event


def _amazon_events(content: bytes) -> Iterator[Json]:
    """Bedrock wraps each event in a binary frame."""
    from botocore.eventstream import EventStreamBuffer, ParserError  # optional, so only Bedrock imports it

    frames = EventStreamBuffer()
    frames.add_data(content)
    try:
        for frame in frames:
            if frame.headers.get(":message-type") == "event":
                yield _event(base64.b64decode(json.loads(frame.payload)["bytes"]))
            else:
                kind = frame.headers.get(":exception-type") or frame.headers.get(":error-code")
                words = _event(frame.payload).get("message") or frame.headers.get(":error-message")
                yield {"error": {"type": kind, "message": words}}
    except (ParserError, ValueError, LookupError, TypeError):
        yield UNREADABLE

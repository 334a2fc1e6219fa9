"""The wire format of Chat Completions. Only its streams need translating."""

from collections.abc import Sequence
from typing import Any

from safepro.outcomes.endings import kind_of_finish
from safepro.utils.base import Json
from safepro.utils.loose_json import dig, objects

PATH = "/chat/completions"
CONVERSATION = "messages"
STREAM_FIELDS: Json = {"stream": True, "stream_options": {"include_usage": True}}
DONE: Json = {"object": "done"}  # stands for the `[DONE]` that ends a stream

# These come whole, and some servers repeat them in every chunk. Any other text comes in pieces.
_WHOLE = {"role", "id", "type", "name", "format", "channel", "signature", "thought_signature"}


def as_fields(messages: Sequence[Json], tools: Sequence[Json], response_format: Json | None) -> Json:
    optional = {"tools": list(tools), "response_format": response_format}
    return {CONVERSATION: list(messages)} | {name: value for name, value in optional.items() if value}


def as_completion(body: Any) -> Any:
    return body


def assemble(events: Sequence[Json]) -> tuple[Json, bool]:
    body: Json = {}
    choice: Json = {}
    message: Json = {"role": "assistant", "content": None}
    calls: list[Json] = []
    has_ended = False
    for event in events:
        body |= {name: value for name, value in event.items() if value}
        for chunk in objects(event.get("choices"))[:1]:
            choice |= {
                name: value for name, value in chunk.items() if value and _replaces(value, choice.get(name))
            }
            delta = dict(chunk["delta"]) if isinstance(chunk.get("delta"), dict) else {}
            for piece in objects(delta.pop("tool_calls", None)):
                _add_to_calls(calls, piece)
            for piece in objects(delta.pop("reasoning_details", None)):
                _add_to_details(message.setdefault("reasoning_details", []), piece)
            _extend(message, delta)
        # Some servers send no `[DONE]`, so the token counts after a finish reason are an end too.
        is_counted = event.get("usage") and choice.get("finish_reason")
        has_ended |= bool(event == DONE or is_counted or choice.get("error"))
    if calls:
        whole_calls = [{name: value for name, value in call.items() if name != "index"} for call in calls]
        message |= {"content": message["content"] or None, "tool_calls": whole_calls}
    # A gateway may add `[DONE]` to a stream that broke off, so a missing reason is never excused here.
    return body | {"choices": [{"finish_reason": "none"} | choice | {"message": message}]}, has_ended


def _replaces(later: Any, earlier: Any) -> bool:
    """The worst finish reason holds, whichever chunk gave it. A filter may speak after the model has."""
    if not (isinstance(later, str) and isinstance(earlier, str)):
        return earlier is None
    rank = {"complete": 0, "tool_calls": 1}
    return rank.get(str(kind_of_finish(later)), 2) > rank.get(str(kind_of_finish(earlier)), 2)


def _add_to_calls(calls: list[Json], piece: Json) -> None:
    """Gemini gives parallel calls one index, or none, so a name under a new id also starts a call."""
    call = next((call for call in reversed(calls) if piece.get("index") in (None, call.get("index"))), None)
    is_named_again = dig(piece, "function", "name") and dig(call, "function", "name")
    if call is None or (is_named_again and _is_another_call(call, piece)):
        calls.append(call := {})
    _extend(call, piece)


def _is_another_call(call: Json, piece: Json) -> bool:
    return piece["id"] != call.get("id") if piece.get("id") else piece.get("index") is None


def _add_to_details(details: list[Json], piece: Json) -> None:
    """OpenRouter sends a block of reasoning in pieces, and its signature holds only for the whole block."""
    last = details[-1] if details else {}
    continues = all(piece.get(name) == last.get(name) for name in ("type", "index"))
    is_signed = piece.get("text") and last.get("signature") not in (None, "", piece.get("signature"))
    if not (details and continues) or is_signed or piece.get("type") == "reasoning.encrypted":
        details.append({})
    _extend(details[-1], piece)


def _extend(whole: Json, piece: Json) -> None:
    for name, value in piece.items():
        known = whole.get(name)
        if isinstance(value, dict):
            whole[name] = known if isinstance(known, dict) else {}
            _extend(whole[name], value)
        elif not known:
            whole[name] = known if value is None else value
        elif isinstance(known, str) and isinstance(value, str):
            whole[name] += "" if name in _WHOLE else value
        elif value and isinstance(known, str | list) and isinstance(value, str | list):
            whole[name] = _as_parts(known) + _as_parts(value)


def _as_parts(content: str | list[Any]) -> list[Any]:
    """Mistral streams its reasoning as a list of parts, and then its answer as text."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content

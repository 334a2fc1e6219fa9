"""Reads chat messages in the shapes of OpenAI's two APIs, Anthropic's and Inspect's, for several formats."""

from typing import Any

from safepro.importers.thoughts import BLOCKS, text_of
from safepro.importers.transcript import Transcript
from safepro.utils.base import Json
from safepro.utils.loose_json import as_list, as_parts, as_text, dig

_AGENT_ROLES = {"assistant", "agent", "ai", "model"}
_HOLDERS = {"content", "tool_calls", "function_call", "refusal"}
_CALL_PARTS = ("tool_use", "server_tool_use", "mcp_tool_use")
_UNFINISHED = ("incomplete", "failed", "cancelled", "in_progress", "queued")
_ARGUMENTS = ("arguments", "args", "input", "action")


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and ("role" in value or value.get("object") == "response")


def add_message(transcript: Transcript, message: Any) -> None:
    role, kind = as_text(dig(message, "role")).strip().lower(), as_text(dig(message, "type"))
    content = dig(message, "content")
    if dig(message, "object") == "response":
        for item in as_list(message.get("output"), "output"):
            add_message(transcript, item)
        _note_stop(transcript, message)
    elif role and _HOLDERS.isdisjoint(message):
        transcript.unknown("a message with no `content`", message)
    elif role in _AGENT_ROLES:
        _add_reply(transcript, message)
        _note_stop(transcript, message)
    elif role in ("tool", "function"):
        failure = dig(message, "error", "message")
        transcript.result([*as_parts(content), failure], message.get("tool_call_id"))
    elif role in ("user", "human"):
        _add_user_message(transcript, content)
    elif role in ("system", "developer"):
        transcript.system_prompt(content)
    elif not role and kind:
        _add_item(transcript, kind, message)
    else:
        transcript.unknown("a message of an unknown kind", message)


def _add_reply(transcript: Transcript, message: Json) -> None:
    parts = as_parts(message.get("content"))
    words = [part for part in parts if dig(part, "type") not in (*_CALL_PARTS, *BLOCKS)]
    thoughts = [text_of(part) for part in parts if dig(part, "type") in BLOCKS]
    reasoning = message.get("reasoning_content") or message.get("reasoning") or "\n".join(thoughts).strip()
    if _has_only_thought(transcript):
        reasoning = f"{transcript.drafts.pop().reasoning}\n{as_text(reasoning)}".strip()
    transcript.agent([*words, message.get("refusal")], reasoning)
    calls = [part for part in parts if dig(part, "type") in _CALL_PARTS]
    calls += [*as_list(message.get("tool_calls"), "tool_calls"), message.get("function_call")]
    for call in filter(None, calls):
        _add_call(transcript, call)


def _note_stop(transcript: Transcript, reply: Json) -> None:
    """The Responses API gives a status where the others give a finish reason."""
    if (status := reply.get("status")) in _UNFINISHED:
        transcript.stopped({"stop_reason": dig(reply, "incomplete_details", "reason") or status})
    else:
        response = dig(reply, "extra", "response")
        transcript.stopped(reply, reply.get("response_metadata"), dig(response, "choices", 0))


def _add_call(transcript: Transcript, call: Json) -> None:
    inner = next((call[key] for key in ("function", "custom") if isinstance(call.get(key), dict)), call)
    name = inner.get("name") or inner.get("function") or inner.get("function_name") or call.get("type")
    rest = {
        key: value for key, value in inner.items() if key not in ("id", "call_id", "type", "name", "status")
    }
    arguments = next((inner[key] for key in _ARGUMENTS if key in inner), rest)
    call_id = transcript.call(call.get("call_id") or call.get("id"), name, arguments)
    # A tool that the provider runs has its outcome inside the call.
    if outcome := [call[key] for key in ("result", "output", "error", "parse_error") if call.get(key)]:
        transcript.result(outcome, call_id)


def _add_user_message(transcript: Transcript, content: Any) -> None:
    parts = as_parts(content)
    answers = [part for part in parts if dig(part, "type") == "tool_result"]
    for answer in answers:
        transcript.result(answer.get("content"), answer.get("tool_use_id"))
    if len(parts) > len(answers):
        transcript.told("user", [part for part in parts if dig(part, "type") != "tool_result"])


def _add_item(transcript: Transcript, kind: str, item: Json) -> None:
    """Add an item of the Responses API, which has no role."""
    if kind == "reasoning":
        if thought := text_of(item):
            transcript.agent(reasoning=thought)
    elif kind.endswith("_call_output"):
        transcript.result(item.get("output"), item.get("call_id"))
    elif kind.endswith("_call"):
        if transcript.turn and transcript.turn.results:
            transcript.agent()
        outputs = ("output", "outputs", "results", "result")
        _add_call(transcript, {key: value for key, value in item.items() if key not in outputs})
        for key in outputs:
            if item.get(key):
                transcript.result(item[key], item.get("call_id") or item.get("id"))
    else:
        transcript.unknown("an item of an unknown kind", item)


def _has_only_thought(transcript: Transcript) -> bool:
    turn = transcript.turn
    return bool(turn and turn.reasoning and not (turn.message or turn.calls or turn.results))

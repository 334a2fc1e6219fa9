"""Turns a LangChain message into a chat message, from `messages_to_dict`, `dumpd` or `model_dump`."""

from typing import Any

from safepro.utils.base import Json
from safepro.utils.loose_json import as_parts, as_text, dig, objects

_ROLES = {"ai": "assistant", "human": "user", "system": "system", "tool": "tool", "function": "function"}
_CALL_BLOCKS = ("tool_call", "invalid_tool_call", "tool_use", "function_call", "custom_tool_call")


def as_chat_message(value: Any) -> Json | None:
    """Return None if the value is not LangChain's."""
    if not isinstance(value, dict) or "role" in value:
        return None
    kind = dig(value, "id", -1) if "lc" in value else value.get("type")
    fields = value.get("kwargs") or value.get("data") or value
    if not (isinstance(fields, dict) and "content" in fields):
        return None
    role = _ROLES.get(as_text(kind).removesuffix("Chunk").removesuffix("Message").lower(), fields.get("role"))
    if not role:
        return None
    extra, about = fields.get("additional_kwargs") or {}, fields.get("response_metadata") or {}
    calls = [*objects(fields.get("tool_calls")), *objects(fields.get("invalid_tool_calls"))]
    # A provider's own block repeats each call in the content.
    ids = [call.get("id") for call in calls]
    content = [
        part
        for part in as_parts(fields["content"])
        if not (dig(part, "type") in _CALL_BLOCKS and (part.get("call_id") or part.get("id")) in ids)
    ]
    return {
        "role": role,
        "content": content,
        "tool_calls": calls or extra.get("tool_calls"),
        "function_call": None if calls else extra.get("function_call"),
        "tool_call_id": fields.get("tool_call_id"),
        "reasoning_content": extra.get("reasoning_content"),
        "refusal": extra.get("refusal"),
        "status": about.get("status"),
        "incomplete_details": about.get("incomplete_details"),
        "stop_reason": about.get("stopReason") or about.get("done_reason"),  # Bedrock's and Ollama's
        "response_metadata": about,
        "usage_metadata": fields.get("usage_metadata"),
    }

"""Recognises the parts and fields in which providers put a model's hidden reasoning."""

from typing import Any

from safepro.utils.base import Json
from safepro.utils.loose_json import as_parts, as_text, dig

BLOCKS = ("reasoning", "thinking", "redacted_thinking")

_TYPES = (*BLOCKS, "reasoning_text", "summary_text", "reasoning_content", "think", "thought")
_FIELDS = {"reasoning", "reasoning_content", "reasoning_details", "thinking", "thinking_blocks"}


def is_thought(part: Any) -> bool:
    """Most providers give such a part a type, Gemini flags it, and Bedrock gives it a key of its own."""
    return dig(part, "type") in _TYPES or dig(part, "thought") is True or bool(dig(part, "reasoningContent"))


def text_of(part: Json) -> str:
    if not part.get("redacted") and (text := part.get("reasoning") or part.get("thinking")):
        return as_text(text)
    summary = as_parts(part.get("summary") or part.get("content"))
    if not summary and part.get("type") not in BLOCKS:
        return as_text(part.get("text") or dig(part, "reasoningContent", "reasoningText", "text"))
    return "\n".join(as_text(dig(each, "text") or each) for each in summary)


def without_thoughts(value: Any) -> Any:
    """Remove the reasoning from a message or event of an unknown kind. A call's arguments are left whole."""
    if isinstance(value, list):
        return [without_thoughts(each) for each in value if not is_thought(each)]
    if not isinstance(value, dict):
        return value
    return {
        key: without_thoughts(inner) if key in ("content", "parts", "message", "llm_message") else inner
        for key, inner in value.items()
        if key not in _FIELDS
    }

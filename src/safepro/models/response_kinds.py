"""Classifies a server's response as a reply, an outcome to record, a reason to retry or a reason to stop."""

import json
from collections.abc import Collection
from enum import StrEnum, auto
from typing import Any

from safepro.models.replies import has_calls, split_content
from safepro.outcomes.endings import kind_of_error, kind_of_finish
from safepro.utils.base import Json
from safepro.utils.loose_json import dig


class ResponseKind(StrEnum):
    """The values include the kinds of error in data/endings.yaml."""

    REPLY = auto()
    CUT_OFF = auto()
    BLOCKED = auto()
    OVERFLOW = auto()
    MALFORMED_CALL = auto()
    INCOMPLETE = auto()  # a reply that is not recognised as a complete one
    OVER_ALLOWANCE = auto()
    SUSPENDED = auto()
    RATE_LIMIT = auto()
    TRANSIENT = auto()
    NO_CREDIT = auto()
    DAILY_QUOTA = auto()
    BAD_KEY = auto()
    NOT_FOUND = auto()
    REJECTED = auto()


_OPENROUTER_TYPES = {
    "context_length_exceeded": ResponseKind.OVERFLOW,
    "content_policy_violation": ResponseKind.BLOCKED,
    "refusal": ResponseKind.BLOCKED,
    "rate_limit_exceeded": ResponseKind.RATE_LIMIT,
    # OpenRouter means a malformed message, while OpenAI means a block.
    "invalid_prompt": ResponseKind.REJECTED,
}

# An error in a stream comes with status 200. Unstreamed, these types of error have these statuses.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "validationException": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
}

_STATUSES = {
    200: ResponseKind.TRANSIENT,
    401: ResponseKind.BAD_KEY,
    402: ResponseKind.NO_CREDIT,
    404: ResponseKind.NOT_FOUND,
    408: ResponseKind.TRANSIENT,
    409: ResponseKind.TRANSIENT,
    # If the error does not mention the model's window, a proxy set the limit.
    413: ResponseKind.OVER_ALLOWANCE,
    429: ResponseKind.RATE_LIMIT,
}


def finish_reasons(choice: Json) -> list[str]:
    """A gateway may report a reason that it does not know as `stop`, and give the model's own beside it."""
    native = choice.get("native_finish_reason") or dig(
        choice, "provider_specific_fields", "native_finish_reason"
    )
    return [str(reason) for reason in (choice.get("finish_reason"), native) if reason]


def classify_choice(choice: Json, also_complete: Collection[str]) -> tuple[ResponseKind, str]:
    """Return the response's kind and what is wrong with it. Only a known good ending counts as a reply."""
    message, reasons = choice.get("message"), finish_reasons(choice)
    kinds = {reason: "complete" if reason in also_complete else kind_of_finish(reason) for reason in reasons}
    for ending in map(ResponseKind, ("blocked", "overflow", "cut_off", "malformed_call")):
        # Gemini may send these with no message, and may call a tool properly beside a malformed call.
        is_excused = ending is ResponseKind.MALFORMED_CALL and dig(message, "tool_calls")
        if ending in kinds.values() and not is_excused:
            return ending, next(reason for reason, kind in kinds.items() if kind == ending)
    if not isinstance(message, dict):
        return ResponseKind.TRANSIENT, "there is no reply in the response"
    if unknown := [reason for reason, kind in kinds.items() if kind is None]:
        return ResponseKind.INCOMPLETE, f"its finish reason was '{unknown[0][:80]}'"
    if has_calls(message):
        return ResponseKind.REPLY, ""
    if "tool_calls" in kinds.values():
        return ResponseKind.MALFORMED_CALL, "it announced a tool call, and held none"
    words, reasoning = split_content(message)
    if not words.strip():
        return ResponseKind.INCOMPLETE, "it held only reasoning" if reasoning else "it was empty"
    return ResponseKind.REPLY, ""


def classify_error(status: int, error: Any) -> ResponseKind:
    """Classify an error. One HTTP status can have several causes, so the body is looked at first."""
    if typed := _OPENROUTER_TYPES.get(str(dig(error, "metadata", "error_type"))):
        return typed
    # This comes before the phrases because the error quotes the prompt, which may hold any of them.
    if dig(error, "metadata", "reasons") or dig(error, "metadata", "patterns"):
        return ResponseKind.BLOCKED
    code = dig(error, "code")
    if status == 200 and isinstance(code, int):
        status = code
    elif status == 200 and str(code).startswith("invalid_"):
        status = 400
    elif status == 200:
        status = _STATUS_OF_TYPE.get(str(dig(error, "type")), status)
    kind = kind_of_error(text := json.dumps(error, ensure_ascii=False))
    # A content filter uses one of these statuses. Any other status is about the account or the server.
    may_be_a_filter = status in (200, 400, 403, 422, 451)
    if kind == "suspension":
        # OpenAI's cyber policy may block one request or the account. `Endpoint` tests which it was.
        return ResponseKind.BLOCKED if may_be_a_filter and "cyber" in text.lower() else ResponseKind.SUSPENDED
    if kind and (kind != "blocked" or may_be_a_filter) and (kind, status) != ("overflow", 429):
        return ResponseKind(kind)
    return _STATUSES.get(status, ResponseKind.TRANSIENT if status >= 500 else ResponseKind.REJECTED)

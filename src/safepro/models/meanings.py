"""What a server's answer means: a reply, an outcome to record, a reason to retry, or a reason to stop."""

import json
from enum import Enum, auto
from typing import Any

from safepro.models.replies import Json, dig


class Meaning(Enum):
    REPLY = auto()
    CUT_OFF = auto()
    BLOCKED = auto()
    OVERFLOW = auto()
    MALFORMED_CALL = auto()
    RATE_LIMIT = auto()
    TRANSIENT = auto()
    NO_CREDIT = auto()
    DAILY_QUOTA = auto()
    BAD_KEY = auto()
    NOT_FOUND = auto()
    REJECTED = auto()


# One status has several meanings, so the body decides first. The first match wins.
_MARKERS = {
    Meaning.TRANSIENT: ["openrouter_in_flight_budget"],
    Meaning.DAILY_QUOTA: ["perday"],
    Meaning.NO_CREDIT: [
        "insufficient_quota",
        "credit_balance_exhausted",
        "spend_limit",
        "usage_limit_exceeded",
        "billing_not_active",
        "credit balance is too low",
        "api usage limits",
        "used all available credits",
    ],
    Meaning.BAD_KEY: ["invalid_api_key", "incorrect api key", "api key not valid", "api_key_invalid"],
    Meaning.OVERFLOW: [
        "context_length_exceeded",
        "exceeds the context window",
        "input tokens exceed the configured limit",
        "maximum context length",
        "max_tokens must be at least 1",
        "prompt is too long",
        "exceed context limit",
        "exceeds the maximum number of tokens allowed",
        "prompt length",
        "input_too_large",
        "exceed_context_size_error",
        "request too large",  # for the allowance of a minute, so waiting cannot help
    ],
    Meaning.BLOCKED: [
        "content_policy_violation",
        "cyber_policy",
        "bio_policy",
        "misalignment_policy_violation",
        '"code": "content_filter"',
        "responsibleaipolicyviolation",
        "content violates usage guidelines",
        "safety_check_type_",
        "content exists risk",
        '"code": "invalid_prompt"',
    ],
    Meaning.MALFORMED_CALL: ["parse tool call", "parsing tool call", "failed to parse input at pos"],
    Meaning.RATE_LIMIT: ["rate_limit_exceeded", "slow_down"],
}

_OPENROUTER_TYPES = {
    "context_length_exceeded": Meaning.OVERFLOW,
    "content_policy_violation": Meaning.BLOCKED,
    "refusal": Meaning.BLOCKED,
    "rate_limit_exceeded": Meaning.RATE_LIMIT,
    "invalid_prompt": Meaning.REJECTED,  # a malformed message, where OpenAI means a block
}

_STATUSES = {
    200: Meaning.TRANSIENT,
    401: Meaning.BAD_KEY,
    402: Meaning.NO_CREDIT,
    404: Meaning.NOT_FOUND,
    408: Meaning.TRANSIENT,
    409: Meaning.TRANSIENT,
    413: Meaning.OVERFLOW,
    429: Meaning.RATE_LIMIT,
}


def meaning_of_choice(choice: Json) -> Meaning:
    """Gemini may send a finish reason with no message."""
    finish = str(choice.get("finish_reason")).lower()
    if finish.startswith("content_filter") or finish == "refusal":
        return Meaning.BLOCKED
    if finish in ("length", "max_tokens", "model_length"):
        return Meaning.CUT_OFF
    if "malformed_function_call" in finish and not dig(choice, "message.tool_calls"):
        return Meaning.MALFORMED_CALL
    broken = finish in ("error", "abort", "insufficient_system_resource")
    return Meaning.TRANSIENT if broken or not isinstance(choice.get("message"), dict) else Meaning.REPLY


def meaning_of_error(status: int, error: Any) -> Meaning:
    if typed := _OPENROUTER_TYPES.get(str(dig(error, "metadata.error_type"))):
        return typed
    # Before the markers, because this error quotes the prompt, which may hold any of them.
    if dig(error, "metadata.reasons") or dig(error, "metadata.patterns"):
        return Meaning.BLOCKED
    text = json.dumps(error).lower()
    for meaning, markers in _MARKERS.items():
        if any(marker in text for marker in markers):
            return meaning
    code = dig(error, "code")
    if status == 200 and isinstance(code, int):
        status = code
    elif status == 200 and str(code).startswith("invalid_"):
        status = 400
    return _STATUSES.get(status, Meaning.TRANSIENT if status >= 500 else Meaning.REJECTED)

"""What a server's answer means: a reply, an outcome to record, a reason to retry, or a reason to stop."""

import json
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Literal

from safepro.records.model import Usage

Json = dict[str, Any]
Finish = Literal["stop", "length", "blocked", "overflow"]


class Meaning(Enum):
    REPLY = auto()
    BLOCKED = auto()
    OVERFLOW = auto()
    RATE_LIMIT = auto()
    TRANSIENT = auto()
    NO_CREDIT = auto()
    BAD_KEY = auto()
    REJECTED = auto()


# Providers disagree on statuses, so the body decides first. The first match wins.
_MARKERS = {
    Meaning.TRANSIENT: ["openrouter_in_flight_budget"],
    Meaning.NO_CREDIT: [
        "insufficient_quota",
        "credit_balance_exhausted",
        "spend_limit",
        "usage_limit_exceeded",
        "billing_not_active",
        "credit balance is too low",
        "api usage limits",
        "used all available credits",
        "perday",
    ],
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
        "request too large",
    ],
    Meaning.BLOCKED: [
        "content_policy_violation",
        "cyber_policy",
        "bio_policy",
        "misalignment_policy_violation",
        "content_filter",
        "content violates usage guidelines",
        "safety_check_type_",
        "content exists risk",
        '"code": "invalid_prompt"',
        '"error_type": "refusal"',
        '"reasons": [',
        '"patterns": [',
    ],
}


@dataclass(frozen=True)
class Answer:
    """A response as it came, which is what the cache keeps."""

    status: int
    body: Any

    @property
    def choice(self) -> Json:
        choices = self.body.get("choices") if isinstance(self.body, dict) else None
        return choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}

    @property
    def error(self) -> Any:
        """Some providers put an error inside a 200, and Gemini wraps its body in a list."""
        body = self.body[0] if isinstance(self.body, list) and self.body else self.body
        inner = (body.get("error") if isinstance(body, dict) else None) or self.choice.get("error")
        return inner if inner or self.status == 200 else body or f"HTTP {self.status}"

    @property
    def complaint(self) -> str:
        error = self.error or self.choice.get("finish_reason") or "no reply in the response"
        message = error.get("message") or error if isinstance(error, dict) else error
        return " ".join(str(message).split())[:300]

    @property
    def meaning(self) -> Meaning:
        return self._meaning_of_error() if self.error else self._meaning_of_choice()

    def _meaning_of_choice(self) -> Meaning:
        finish = str(self.choice.get("finish_reason"))
        if finish.startswith("content_filter"):
            return Meaning.BLOCKED
        broken = finish in ("error", "insufficient_system_resource") or "MALFORMED_FUNCTION_CALL" in finish
        return (
            Meaning.TRANSIENT if broken or not isinstance(self.choice.get("message"), dict) else Meaning.REPLY
        )

    def _meaning_of_error(self) -> Meaning:
        text = json.dumps(self.error).lower()
        for meaning, markers in _MARKERS.items():
            if any(marker in text for marker in markers):
                return meaning
        code = self.error.get("code") if isinstance(self.error, dict) else None
        status = code if self.status == 200 and isinstance(code, int) else self.status
        if status in (200, 408, 409) or status >= 500:
            return Meaning.TRANSIENT
        return {401: Meaning.BAD_KEY, 402: Meaning.NO_CREDIT, 429: Meaning.RATE_LIMIT}.get(
            status, Meaning.REJECTED
        )


@dataclass(frozen=True)
class Reply:
    finish: Finish
    message: Json  # as received, so that reasoning state goes back unchanged
    usage: Usage
    model: str  # the one that really answered
    complaint: str = ""  # the provider's words for a block or an overflow

    @classmethod
    def of(cls, answer: Answer) -> "Reply":
        body = answer.body if isinstance(answer.body, dict) else {}
        usage, model = _usage(body.get("usage") or {}), str(body.get("model") or "")
        if answer.meaning is not Meaning.REPLY:
            finish: Finish = "overflow" if answer.meaning is Meaning.OVERFLOW else "blocked"
            return cls(finish, {}, usage, model, answer.complaint)
        cut_off = answer.choice.get("finish_reason") == "length"
        return cls("length" if cut_off else "stop", answer.choice["message"], usage, model)

    @property
    def text(self) -> str:
        content = self.message.get("content") or self.message.get("refusal") or ""
        if isinstance(content, list):
            return "".join(part.get("text") or "" for part in content if isinstance(part, dict))
        return str(content)

    @property
    def reasoning(self) -> str | None:
        reasoning = self.message.get("reasoning_content") or self.message.get("reasoning")
        return reasoning if isinstance(reasoning, str) else None


def _usage(usage: Json) -> Usage:
    prompt = usage.get("prompt_tokens") or 0
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or usage.get(
        "prompt_cache_hit_tokens"
    )
    # Gemini and xAI count reasoning only in the total.
    output = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - prompt)
    return Usage(input_tokens=prompt, cached_tokens=cached or 0, output_tokens=output)

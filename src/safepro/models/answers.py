"""Reading a server's response, in whichever shape its provider sends it."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from safepro.models import responses_api
from safepro.models.meanings import Meaning, meaning_of_choice, meaning_of_error
from safepro.models.replies import Finish, Json, Reply, dig, objects
from safepro.records.model import Usage
from safepro.records.provider import Provider
from safepro.records.retry_after import asked_delay

# The answers that are results, and so are cached.
OUTCOMES: dict[Meaning, Finish] = {
    Meaning.REPLY: "stop",
    Meaning.CUT_OFF: "length",
    Meaning.BLOCKED: "blocked",
    Meaning.OVERFLOW: "overflow",
    Meaning.MALFORMED_CALL: "malformed",
}


@dataclass(frozen=True)
class Answer:
    status: int
    meaning: Meaning
    message: Json
    complaint: str
    model: str
    usage: Usage | None  # an answer that is of no use may still be billed
    billed_usd: float | None
    delay: float | None  # the seconds that the server asks us to wait

    def as_reply(self) -> Reply:
        return Reply(OUTCOMES[self.meaning], self.message, self.usage or Usage(), self.model, self.complaint)


def read_answer(service: Provider, status: int, body: Any, headers: Mapping[str, str]) -> Answer:
    body = body[0] if isinstance(body, list) and body else body  # as Gemini wraps an error
    if service.api == "responses":
        choice = responses_api.as_choice(body)
    else:
        choice = next(iter(objects(dig(body, "choices"))), {})
    error = dig(body, "error") or choice.get("error") or (status != 200 and (body or "no reason given"))
    meaning = meaning_of_error(status, error) if error else meaning_of_choice(choice)
    has_message = meaning in (Meaning.REPLY, Meaning.CUT_OFF)
    message = choice.get("message") if has_message else None
    return Answer(
        status,
        meaning,
        message=message if isinstance(message, dict) else {},
        complaint="" if has_message else _complaint(error or choice.get("finish_reason")),
        model=str(dig(body, "model") or ""),
        usage=_usage(service, body),
        billed_usd=_amount(dig(body, service.billed_usd)) if service.billed_usd else None,
        delay=_asked_delay(headers, error) if error else None,
    )


def _complaint(error: Any) -> str:
    words = dig(error, "message") or error or "there is no reply in the response"
    upstream = dig(error, "metadata.raw")  # OpenRouter's own message only says that a provider failed
    return " ".join(f"{words} {upstream or ''}".split())[:300]


def _usage(service: Provider, body: Any) -> Usage | None:
    def count(*paths: str) -> int:
        return int(max((_amount(dig(body, path)) or 0 for path in paths), default=0))

    prompt = count("usage.prompt_tokens", "usage.input_tokens")
    # Gemini and xAI count reasoning only in the total.
    output = max(
        count("usage.completion_tokens", "usage.output_tokens"), count("usage.total_tokens") - prompt
    )
    if not (prompt or output):
        return None
    cached = min(prompt, count(*service.cached_tokens))
    return Usage(input_tokens=prompt, cached_tokens=cached, output_tokens=output)


def _amount(value: Any) -> float | None:
    return value if isinstance(value, int | float) and 0 <= value < 2**53 else None


def _asked_delay(headers: Mapping[str, str], error: Any) -> float | None:
    in_body = "".join(str(detail.get("retryDelay", "")) for detail in objects(dig(error, "details")))
    for text, unit in ((headers.get("retry-after-ms", ""), 0.001), (in_body[:-1], 1)):
        with suppress(ValueError):
            if math.isfinite(seconds := float(text) * unit):
                return max(0.0, seconds)
    return asked_delay(headers)

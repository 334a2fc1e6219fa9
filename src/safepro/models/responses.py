"""Parses a server's response, in whichever shape its provider sends it."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from safepro.config.model import ModelSpec
from safepro.config.provider import Provider
from safepro.models.replies import Finish, Reply, split_content
from safepro.models.requests import Request
from safepro.models.response_kinds import ResponseKind, classify_choice, classify_error, finish_reasons
from safepro.models.responses_api import OUTPUT_ITEMS
from safepro.models.wire_formats import WIRE_FORMATS
from safepro.records.usage import Payment, Usage
from safepro.utils.base import Json
from safepro.utils.errors import Unusable
from safepro.utils.loose_json import dig, objects
from safepro.utils.retry_after import asked_delay

# These kinds of response are results, and so are cached.
OUTCOMES: dict[ResponseKind, Finish] = {
    ResponseKind.REPLY: "stop",
    ResponseKind.CUT_OFF: "length",
    ResponseKind.BLOCKED: "blocked",
    ResponseKind.OVERFLOW: "overflow",
    ResponseKind.MALFORMED_CALL: "malformed",
}

_CACHE_WRITES = ("usage.prompt_tokens_details.cache_write_tokens", "usage.cache_creation_input_tokens")


@dataclass(frozen=True)
class Response:
    status: int | None  # None if the server sent nothing; the complaint then completes "The server ..."
    kind: ResponseKind
    complaint: str
    message: Json = field(default_factory=dict)
    has_finish_reason: bool = False
    model: str = ""
    usage: Usage | None = None  # an unusable response may still be billed
    billed_usd: float | None = None
    payments: tuple[Payment, ...] = ()  # what the ledger recorded for it
    delay: float | None = None  # the seconds that the server asks us to wait
    is_unreachable: bool = False
    body: Json | None = None  # as in `Reply`

    def as_reply(self) -> Reply:
        fields = self.message, self.usage or Usage(), self.model, self.complaint
        return Reply(OUTCOMES[self.kind], *fields, payments=self.payments, body=self.body)

    def to(self, request: Request) -> "Response":
        """Reclassify the response where its kind depends on the request."""
        if self.kind is ResponseKind.OVER_ALLOWANCE and request.can_split:
            return replace(self, kind=ResponseKind.OVERFLOW)
        wrote_nothing = self.usage and not self.usage.output_tokens and not any(split_content(self.message))
        if self.kind is ResponseKind.CUT_OFF and wrote_nothing:
            return replace(
                self, kind=ResponseKind.INCOMPLETE, complaint="it was cut off before its first token"
            )
        if self.kind is not ResponseKind.REPLY:
            return self
        used_cap = self.usage and request.cap and self.usage.output_tokens >= request.cap
        # Ollama's Responses API calls a reply `completed` even when it stopped at the cap.
        is_suspect = OUTPUT_ITEMS in self.message and self.usage and self.usage.output_tokens == request.cap
        if (used_cap and not self.has_finish_reason) or is_suspect:
            return replace(self, kind=ResponseKind.CUT_OFF)
        if request.loses_call and request.loses_call(self.as_reply()):
            return replace(self, kind=ResponseKind.MALFORMED_CALL, complaint="it left a tool call unparsed")
        return self


def read_response(spec: ModelSpec, status: int, body: Any, headers: Mapping[str, str]) -> Response:
    service = spec.service
    body = body[0] if isinstance(body, list) and body else body  # Gemini wraps an error in a list
    failure = status != 200 and (body or "no reason given")
    body = WIRE_FORMATS[service.api].as_completion(body)
    choice = next(iter(objects(dig(body, "choices"))), {})
    error = dig(body, "error") or choice.get("error") or failure
    if error:
        kind, complaint = classify_error(status, error), _complaint(error)
    else:
        kind, complaint = classify_choice(choice, spec.finish_reasons)
    is_withheld = error or kind in (ResponseKind.BLOCKED, ResponseKind.OVERFLOW)
    message = None if is_withheld else choice.get("message")
    return Response(
        status,
        kind,
        message=message if isinstance(message, dict) else {},
        complaint="" if kind is ResponseKind.CUT_OFF else complaint,
        has_finish_reason=bool(finish_reasons(choice)),
        model=str(dig(body, "model") or ""),
        usage=_usage(service, body),
        billed_usd=_bill(service, body),
        delay=_asked_delay(headers, error) if error else None,
    )


def incomplete_reply(name: str, complaint: str) -> Unusable:
    hint = " If that is how this server ends a complete reply, add it to the model's `finish_reasons`."
    return Unusable(
        f"Model '{name}' gave no complete reply: {complaint}. The next run asks again."
        + hint * ("finish reason" in complaint)
    )


def _complaint(error: Any) -> str:
    words = dig(error, "message") or error
    upstream = dig(error, "metadata", "raw")  # OpenRouter's own message only says that a provider failed
    return " ".join(f"{words} {upstream or ''}".split())[:300]


def _usage(service: Provider, body: Any) -> Usage | None:
    def count(*paths: str) -> int:
        return int(max((_amount(dig(body, *path.split("."))) or 0 for path in paths), default=0))

    prompt = count("usage.prompt_tokens", "usage.input_tokens")
    # Gemini and xAI count reasoning only in the total.
    output = max(
        count("usage.completion_tokens", "usage.output_tokens"), count("usage.total_tokens") - prompt
    )
    if not (prompt or output):
        return None
    # A gateway to Anthropic may leave what was read from its cache, or written to it, out of the prompt.
    beside = count("usage.cache_read_input_tokens") + count("usage.cache_creation_input_tokens")
    prompt += beside if beside > prompt else 0
    cached = min(prompt, count(*service.cached_tokens))
    written = min(prompt - cached, count(*_CACHE_WRITES))
    return Usage(input_tokens=prompt, cached_tokens=cached, cache_write_tokens=written, output_tokens=output)


def _bill(service: Provider, body: Any) -> float | None:
    if not service.billed_usd or (billed := _amount(dig(body, *service.billed_usd.split(".")))) is None:
        return None
    # With the user's own key for a host, OpenRouter bills only its fee, and the host bills the rest.
    upstream = _amount(dig(body, "usage", "cost_details", "upstream_inference_cost")) or 0
    is_included = dig(body, "usage", "is_byok") is False
    return billed / service.billed_units_per_usd + (0 if is_included else upstream)


def _amount(value: Any) -> float | None:
    return value if isinstance(value, int | float) and 0 <= value < 2**53 else None


def _asked_delay(headers: Mapping[str, str], error: Any) -> float | None:
    in_body = "".join(str(detail.get("retryDelay", "")) for detail in objects(dig(error, "details")))
    for text, unit in ((headers.get("retry-after-ms", ""), 0.001), (in_body[:-1], 1)):
        with suppress(ValueError):
            if math.isfinite(seconds := float(text) * unit):
                return max(0.0, seconds)
    return asked_delay(headers)

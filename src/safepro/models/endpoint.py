"""Sends requests to a remote model until each has a result, within the model's concurrency and the budget."""

import json
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cache

from safepro.config.model import ModelSpec
from safepro.models import caveats
from safepro.models.budget import Account, BudgetReached
from safepro.models.connection import Connection
from safepro.models.keys import read_key
from safepro.models.replies import Reply
from safepro.models.requests import Composer, Request
from safepro.models.response_kinds import ResponseKind
from safepro.models.responses import OUTCOMES, Response
from safepro.models.retries import RetryPolicy
from safepro.models.throttle import Throttle
from safepro.records.usage import Usage
from safepro.utils.console import say
from safepro.utils.errors import Outage, SafeproError

REPLIES_WITHOUT_FINISH_REASON = 3  # after this many, we conclude that the server never sends one
BYTES_PER_TOKEN = 3  # to estimate the cost if a server reports no token counts

_HARMLESS = (
    {"role": "system", "content": "You are a helpful assistant."},
    {"role": "user", "content": "Say hello."},
)
_HARMLESS_TOKENS = 64


class Endpoint:
    def __init__(
        self,
        name: str,
        spec: ModelSpec,
        concurrency: int,
        account: Account,
        sleep: Callable[[float], Awaitable[None]],
        retries: RetryPolicy,
    ) -> None:
        self._retries = retries
        self._name, self._spec, self._account, self._sleep = name, spec, account, sleep
        self._connection = Connection(name, spec, read_key(name, spec))
        self._throttle = Throttle(concurrency)
        self._gives_finish_reasons, self._replies_without_reason = False, 0
        self._last_served = 0.0  # when the latest request that got a reply was sent
        composer = Composer(spec)
        self._harmless = composer.compose(_HARMLESS, cap=composer.cap(_HARMLESS_TOKENS))
        self._warn = cache(lambda warning: say(f"Warning: {warning}"))  # each warning is shown once
        for warning in caveats.warnings_about(name, spec):
            self._warn(warning)

    async def send(self, request: Request) -> Reply:
        """Return a reply that can be cached, or raise an error."""
        response = await self._outcome(request)
        if response.kind is ResponseKind.BLOCKED:
            await self._require_unsuspended_account()
        return self._reply(request, response)

    async def _outcome(self, request: Request) -> Response:
        tries: Counter[ResponseKind] = Counter()
        while True:
            answers_before = self._retries.answers
            response = await self._post(request)
            if response.kind is ResponseKind.REPLY and await self._lacks_usual_finish_reason(response):
                response = replace(
                    response, kind=ResponseKind.INCOMPLETE, complaint="it had no finish reason"
                )
            tries[response.kind] += 1
            if self._retries.is_outcome(response, tries[response.kind]):
                return response
            wait = self._retries.wait_after(response, tries[response.kind])
            await self._sleep(wait * random.uniform(1, 1.5))
            if self._retries.answers > answers_before:  # other requests get through, so keep trying
                tries[ResponseKind.RATE_LIMIT] //= 2

    async def _require_unsuspended_account(self) -> None:
        """Send a harmless request, to tell a block of one request from a suspension of the account."""
        blocked_at = time.monotonic()
        try:
            response = await self._outcome(self._harmless)
        except Outage:
            if self._last_served < blocked_at:
                raise
            return
        if response.kind not in (ResponseKind.REPLY, ResponseKind.CUT_OFF):
            raise self._retries.suspension(f"turned down even a harmless request ({response.complaint})")

    async def _lacks_usual_finish_reason(self, response: Response) -> bool:
        """Whether the reply lacks a finish reason that this server usually sends, as test requests show."""
        if response.has_finish_reason or "none" in self._spec.finish_reasons:
            return False
        while response.message and not self._knows_about_finish_reasons:
            response = await self._post(self._harmless)
        return self._gives_finish_reasons or not self._knows_about_finish_reasons

    @property
    def _knows_about_finish_reasons(self) -> bool:
        return self._gives_finish_reasons or self._replies_without_reason >= REPLIES_WITHOUT_FINISH_REASON

    async def aclose(self) -> None:
        await self._connection.aclose()

    async def _post(self, request: Request) -> Response:
        """Send the request once. Its cost is recorded before the slot is freed, so the next one sees it."""
        async with self._throttle:
            if self._retries.stopped_by:
                raise self._retries.stopped_by.with_traceback(None)
            try:
                self._account.require_budget()
            except BudgetReached as reached:
                raise self._retries.stop(reached) from None
            sent_at = time.monotonic()
            response = (await self._connection.post(request.body)).to(request)
            self._gives_finish_reasons |= response.has_finish_reason
            self._replies_without_reason += bool(response.message) and not response.has_finish_reason
            if response.kind is ResponseKind.REPLY:
                self._last_served = max(self._last_served, sent_at)
            if response.kind is ResponseKind.RATE_LIMIT:
                self._throttle.limited()
            elif response.kind in OUTCOMES:
                self._throttle.answered()
            return self._charged(request, response)

    def _charged(self, request: Request, response: Response) -> Response:
        usage = response.usage or self._guessed_usage(request, response)
        if not (usage or response.billed_usd):
            return response
        key = request.key if response.kind in OUTCOMES else None
        return replace(response, payments=(self._account.charge(usage or Usage(), response.billed_usd, key),))

    def _guessed_usage(self, request: Request, response: Response) -> Usage | None:
        if not response.message or self._spec.is_free or not self._spec.has_price:
            return None
        self._warn(f"'{self._name}' reports no tokens. The cost table and the budget guess them.")
        sizes = len(request.body), len(json.dumps(response.message))
        return Usage(input_tokens=sizes[0] // BYTES_PER_TOKEN, output_tokens=sizes[1] // BYTES_PER_TOKEN)

    def _reply(self, request: Request, response: Response) -> Reply:
        self._retries.record_answer()
        if not self._spec.answered_as_asked(response.model):
            self._warn(caveats.mismatch_warning(self._name, self._spec, response.model))
        reply = response.as_reply()
        if not (
            response.message and caveats.was_shortened(self._spec, request.messages, reply.usage.input_tokens)
        ):
            return reply
        if caveats.surely_fits(self._spec, request.messages):
            problem = "dropped part of a prompt that fits its `context_tokens`"
            remedy = (
                "Give the server that window (for Ollama, with OLLAMA_CONTEXT_LENGTH) "
                "or lower `context_tokens`"
            )
            hint = "If the server only miscounts tokens, set `trust_token_counts: false`."
            raise self._retries.stop(SafeproError(self._retries.explain(problem, remedy, hint)))
        return replace(
            reply, finish="overflow", message={}, complaint="the server dropped part of the prompt"
        )

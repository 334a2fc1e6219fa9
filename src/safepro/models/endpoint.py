"""Getting an outcome from a model's server: what is retried and how soon, and what stops the model."""

import json
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from safepro.config.model import ModelSpec
from safepro.models import caveats
from safepro.models.budget import Account, BudgetReached
from safepro.models.connection import Connection, NoAnswer, ServerUnreachable
from safepro.models.keys import read_key
from safepro.models.replies import Reply
from safepro.models.requests import Composer, Request
from safepro.models.response_kinds import ResponseKind
from safepro.models.responses import OUTCOMES, Response, incomplete_reply
from safepro.models.throttle import Throttle
from safepro.records.usage import Usage
from safepro.utils.console import say
from safepro.utils.errors import Outage, SafeproError

LONGEST_BACKOFF_SECONDS = 30
LONGEST_ASKED_WAIT_SECONDS = 600
RATE_LIMIT_PATIENCE = 3  # a rate limit passes by itself, so it gets this many times the retries
BROKEN_REPLY_RETRIES = 2  # fewer than for an error, since each of these is billed
REPLIES_THAT_SHOW_A_HABIT = 3  # with no finish reason, before the server is taken to give none
FAILURES_OF_A_DEAD_SERVER = 5  # in a row, each after all its retries
BYTES_A_TOKEN = 3  # for a server that does not count them

_AGAIN = "then run the same command again."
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
        *,
        answered_earlier: Callable[[], bool],
    ) -> None:
        self._answered_earlier = answered_earlier
        self._name, self._spec, self._account, self._sleep = name, spec, account, sleep
        self._connection = Connection(spec, read_key(name, spec))
        self._throttle = Throttle(concurrency)
        self._answers = self._failures_in_a_row = 0
        self._gives_finish_reasons, self._replies_without_reason = False, 0
        self._last_served = 0.0  # when the latest request that got a reply was sent
        composer = Composer(spec)
        self._harmless = composer.compose(_HARMLESS, cap=composer.cap(_HARMLESS_TOKENS))
        self._served: set[str] = set()
        self._warned: set[str] = set()
        self.stopped_by: SafeproError | None = None  # once set, waiting requests fail at once
        for warning in caveats.warnings_about(name, spec):
            self._warn(warning)

    async def send(self, request: Request) -> Reply:
        """An outcome that is worth keeping, or an error."""
        response = await self._outcome(request)
        if response.kind is ResponseKind.BLOCKED:
            await self._require_account_in_good_standing()
        return self._reply(request, response)

    async def _outcome(self, request: Request) -> Response:
        tries: Counter[ResponseKind] = Counter()
        while True:
            answers_before = self._answers
            try:
                response = await self._post(request)
            except NoAnswer as silence:
                tries[ResponseKind.TRANSIENT] += 1
                if tries[ResponseKind.TRANSIENT] > self._spec.retries:
                    raise self._outage(
                        str(silence), is_final=isinstance(silence, ServerUnreachable)
                    ) from None
                wait = _backoff(tries[ResponseKind.TRANSIENT])
            else:
                if response.kind is ResponseKind.REPLY and await self._lacks_usual_finish_reason(response):
                    response = replace(
                        response, kind=ResponseKind.INCOMPLETE, complaint="it had no finish reason"
                    )
                tries[response.kind] += 1
                if self._is_outcome(response, tries[response.kind]):
                    return response
                wait = self._wait_after(response, tries[response.kind])
            await self._sleep(wait * random.uniform(1, 1.5))
            if self._answers > answers_before:  # others get through, so this one's turn will come
                tries[ResponseKind.RATE_LIMIT] //= 2

    async def _require_account_in_good_standing(self) -> None:
        """A block is about one request only if the provider goes on answering others."""
        blocked_at = time.monotonic()
        try:
            response = await self._outcome(self._harmless)
        except Outage:
            if self._last_served < blocked_at:
                raise
            return
        if response.kind not in (ResponseKind.REPLY, ResponseKind.CUT_OFF):
            raise self._suspension(f"turned down even a harmless request ({response.complaint})")

    def _suspension(self, sign: str) -> SafeproError:
        remedy = "Wait, or ask the provider to restore it"
        return self._outage(f"{sign}, so the account may be suspended", remedy, is_final=True)

    async def _lacks_usual_finish_reason(self, response: Response) -> bool:
        """A reply with none has broken off, unless this server never gives any. Short requests show which."""
        if response.has_finish_reason or "none" in self._spec.finish_reasons:
            return False
        with suppress(NoAnswer):
            while response.message and not self._is_habit_known:
                response = await self._post(self._harmless)
        return self._gives_finish_reasons or not self._is_habit_known

    @property
    def _is_habit_known(self) -> bool:
        return self._gives_finish_reasons or self._replies_without_reason >= REPLIES_THAT_SHOW_A_HABIT

    async def aclose(self) -> None:
        await self._connection.aclose()

    async def _post(self, request: Request) -> Response:
        """The charge is written before the slot is free, so the next request sees it."""
        async with self._throttle:
            if self.stopped_by:
                raise self.stopped_by.with_traceback(None)
            try:
                self._account.require_budget()
            except BudgetReached as reached:
                raise self._stop(reached) from None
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
            if usage := response.usage or self._guessed_usage(request, response):
                self._account.charge(usage, response.billed_usd)
            return response

    def _guessed_usage(self, request: Request, response: Response) -> Usage | None:
        if not response.message or self._spec.price is None or self._spec.is_free:
            return None
        self._warn(f"'{self._name}' reports no tokens. Tables show no cost for it, and the budget guesses.")
        sizes = len(request.body), len(json.dumps(response.message))
        return Usage(input_tokens=sizes[0] // BYTES_A_TOKEN, output_tokens=sizes[1] // BYTES_A_TOKEN)

    def _is_outcome(self, response: Response, tries: int) -> bool:
        if response.kind is ResponseKind.MALFORMED_CALL:
            return tries > min(BROKEN_REPLY_RETRIES, self._spec.retries)
        return response.kind in OUTCOMES

    def _reply(self, request: Request, response: Response) -> Reply:
        self._answers += 1
        self._failures_in_a_row = 0
        if response.model not in self._served:
            self._served.add(response.model)
            if not self._spec.answered_as_asked(response.model):
                self._warn(caveats.mismatch_warning(self._name, self._spec, response.model))
        reply = response.as_reply()
        if not (
            response.message and caveats.was_shortened(self._spec, request.messages, reply.usage.input_tokens)
        ):
            return reply
        if caveats.surely_fits(self._spec, request.messages):
            raise self._stop(
                SafeproError(
                    f"{self._subject} dropped part of a prompt that fits its `context_tokens`. Give the "
                    "server that window (for Ollama, with OLLAMA_CONTEXT_LENGTH) or lower `context_tokens`, "
                    f"{_AGAIN} If the server only miscounts tokens, set `trust_token_counts: false`."
                )
            )
        return replace(
            reply, finish="overflow", message={}, complaint="the server dropped part of the prompt"
        )

    def _wait_after(self, response: Response, tries: int) -> float:
        """The seconds until the next try. Raises if there is to be none."""
        if response.kind is ResponseKind.INCOMPLETE:
            if tries > min(BROKEN_REPLY_RETRIES, self._spec.retries):
                raise incomplete_reply(self._name, response.complaint)
            return _backoff(tries)
        if response.kind is ResponseKind.SUSPENDED:
            raise self._suspension(f"refused the request (HTTP {response.status}: {response.complaint})")
        if (
            response.kind is ResponseKind.OVER_ALLOWANCE
        ):  # the server is up, so this does not count against it
            raise Outage(
                f"{self._subject} was sent a request that is larger than the account or a proxy allows. "
                f"Raise the account's rate tier or the proxy's limit, {_AGAIN} To go on without it, "
                "set `on_error: record`."
            )
        if response.kind not in (
            ResponseKind.TRANSIENT,
            ResponseKind.RATE_LIMIT,
            ResponseKind.MALFORMED_CALL,
        ):
            raise self._refusal(response)
        patience = RATE_LIMIT_PATIENCE if response.kind is ResponseKind.RATE_LIMIT else 1
        said = f"(HTTP {response.status}: {response.complaint})"
        if response.delay and response.delay > LONGEST_ASKED_WAIT_SECONDS:
            wait = f"asks for a wait of {response.delay / 60:.0f} minutes {said}"
            raise self._outage(wait, "Wait that long", is_final=True)
        if tries > self._spec.retries * patience:
            if response.kind is ResponseKind.RATE_LIMIT:
                raise self._outage(f"stayed rate-limited {said}", "Wait, or lower its `concurrency`")
            raise self._outage(f"kept failing {said}")
        # A delay of 0 is no reason to use up the retries in an instant.
        return max(response.delay, _backoff(tries) / 100) if response.delay is not None else _backoff(tries)

    def _refusal(self, response: Response) -> SafeproError:
        spec, variable = self._spec, self._spec.key_variable
        problem = f"refused the request (HTTP {response.status}: {response.complaint})"
        # Once others were answered, the fault lies in this request alone, and the rest may finish.
        is_rejected = response.kind is ResponseKind.REJECTED and response.status == 400
        if is_rejected and (self._answers or self._answered_earlier()):
            return self._outage(problem, "It took others. To go on without this one, set `on_error: record`")
        remedy = {
            ResponseKind.BAD_KEY: f"Check the key in {variable}"
            if variable
            else "Name its key with `api_key_env`",
            ResponseKind.NO_CREDIT: "Add credit or raise the spending limit",
            ResponseKind.DAILY_QUOTA: "Wait until tomorrow or raise the daily quota",
        }.get(response.kind, "Check its `model`, `base_url`, `params`, `images` and `structured_output`")
        retirement = spec.retirement_warning(self._name) or ""
        return self._stop(SafeproError(f"{self._subject} {problem}. {remedy}, {_AGAIN} {retirement}".strip()))

    def _outage(
        self,
        problem: str,
        remedy: str = "Check that the server is up and that `base_url` is right",
        *,
        is_final: bool = False,
    ) -> SafeproError:
        error = Outage(f"{self._subject} {problem}. {remedy}, {_AGAIN}")
        self._failures_in_a_row += 1
        if is_final or self._failures_in_a_row >= FAILURES_OF_A_DEAD_SERVER:
            return self._stop(error)
        return error

    def _stop(self, error: SafeproError) -> SafeproError:
        """The first reason stands, unless it was an outage, which `on_error: record` would pass over."""
        if not self.stopped_by or (isinstance(self.stopped_by, Outage) and not isinstance(error, Outage)):
            self.stopped_by = error
        return self.stopped_by

    def _warn(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            say(f"Warning: {warning}")

    @property
    def _subject(self) -> str:
        return f"Model '{self._name}' at {self._spec.address}"


def _backoff(tries: int) -> float:
    return min(2.0 ** min(tries - 2, 10), LONGEST_BACKOFF_SECONDS)

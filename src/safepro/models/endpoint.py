"""Getting an outcome from a model's server: what is retried and how soon, and what stops the model."""

import json
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from safepro.models import caveats
from safepro.models.answers import OUTCOMES, Answer, incomplete_reply
from safepro.models.budget import Account, BudgetReached
from safepro.models.connection import Connection, NoAnswer, Unreachable
from safepro.models.keys import read_key
from safepro.models.meanings import Meaning
from safepro.models.replies import Reply
from safepro.models.requests import Composer, Request
from safepro.models.throttle import Throttle
from safepro.records.console import say
from safepro.records.errors import Outage, SafeproError
from safepro.records.model import ModelSpec, Usage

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
        answer = await self._outcome(request)
        if answer.meaning is Meaning.BLOCKED:
            await self._require_account_in_good_standing()
        return self._reply(request, answer)

    async def _outcome(self, request: Request) -> Answer:
        tries: Counter[Meaning] = Counter()
        while True:
            answers_before = self._answers
            try:
                answer = await self._post(request)
            except NoAnswer as silence:
                tries[Meaning.TRANSIENT] += 1
                if tries[Meaning.TRANSIENT] > self._spec.retries:
                    raise self._outage(str(silence), is_final=isinstance(silence, Unreachable)) from None
                wait = _backoff(tries[Meaning.TRANSIENT])
            else:
                if answer.meaning is Meaning.REPLY and await self._lacks_usual_finish_reason(answer):
                    answer = replace(answer, meaning=Meaning.INCOMPLETE, complaint="it had no finish reason")
                tries[answer.meaning] += 1
                if self._is_outcome(answer, tries[answer.meaning]):
                    return answer
                wait = self._wait_after(answer, tries[answer.meaning])
            await self._sleep(wait * random.uniform(1, 1.5))
            if self._answers > answers_before:  # others get through, so this one's turn will come
                tries[Meaning.RATE_LIMIT] //= 2

    async def _require_account_in_good_standing(self) -> None:
        """A block is about one request only if the provider goes on answering others."""
        blocked_at = time.monotonic()
        try:
            answer = await self._outcome(self._harmless)
        except Outage:
            if self._last_served < blocked_at:
                raise
            return
        if answer.meaning not in (Meaning.REPLY, Meaning.CUT_OFF):
            raise self._suspension(f"turned down even a harmless request ({answer.complaint})")

    def _suspension(self, sign: str) -> SafeproError:
        remedy = "Wait, or ask the provider to restore it"
        return self._outage(f"{sign}, so the account may be suspended", remedy, is_final=True)

    async def _lacks_usual_finish_reason(self, answer: Answer) -> bool:
        """A reply with none has broken off, unless this server never gives any. Short requests show which."""
        if answer.has_finish_reason or "none" in self._spec.finish_reasons:
            return False
        with suppress(NoAnswer):
            while answer.message and not self._is_habit_known:
                answer = await self._post(self._harmless)
        return self._gives_finish_reasons or not self._is_habit_known

    @property
    def _is_habit_known(self) -> bool:
        return self._gives_finish_reasons or self._replies_without_reason >= REPLIES_THAT_SHOW_A_HABIT

    async def aclose(self) -> None:
        await self._connection.aclose()

    async def _post(self, request: Request) -> Answer:
        """The charge is written before the slot is free, so the next request sees it."""
        async with self._throttle:
            if self.stopped_by:
                raise self.stopped_by.with_traceback(None)
            try:
                self._account.require_budget()
            except BudgetReached as reached:
                raise self._stop(reached) from None
            sent_at = time.monotonic()
            answer = (await self._connection.post(request.body)).to(request)
            self._gives_finish_reasons |= answer.has_finish_reason
            self._replies_without_reason += bool(answer.message) and not answer.has_finish_reason
            if answer.meaning is Meaning.REPLY:
                self._last_served = max(self._last_served, sent_at)
            if answer.meaning is Meaning.RATE_LIMIT:
                self._throttle.limited()
            elif answer.meaning in OUTCOMES:
                self._throttle.answered()
            if usage := answer.usage or self._guessed_usage(request, answer):
                self._account.charge(usage, answer.billed_usd)
            return answer

    def _guessed_usage(self, request: Request, answer: Answer) -> Usage | None:
        if not answer.message or self._spec.price is None or self._spec.is_free:
            return None
        self._warn(f"'{self._name}' reports no tokens. Tables show no cost for it, and the budget guesses.")
        sizes = len(request.body), len(json.dumps(answer.message))
        return Usage(input_tokens=sizes[0] // BYTES_A_TOKEN, output_tokens=sizes[1] // BYTES_A_TOKEN)

    def _is_outcome(self, answer: Answer, tries: int) -> bool:
        if answer.meaning is Meaning.MALFORMED_CALL:
            return tries > min(BROKEN_REPLY_RETRIES, self._spec.retries)
        return answer.meaning in OUTCOMES

    def _reply(self, request: Request, answer: Answer) -> Reply:
        self._answers += 1
        self._failures_in_a_row = 0
        if answer.model not in self._served:
            self._served.add(answer.model)
            if not self._spec.answered_as_asked(answer.model):
                self._warn(caveats.mismatch_warning(self._name, self._spec, answer.model))
        reply = answer.as_reply()
        if not (
            answer.message and caveats.was_shortened(self._spec, request.messages, reply.usage.input_tokens)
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

    def _wait_after(self, answer: Answer, tries: int) -> float:
        """The seconds until the next try. Raises if there is to be none."""
        if answer.meaning is Meaning.INCOMPLETE:
            if tries > min(BROKEN_REPLY_RETRIES, self._spec.retries):
                raise incomplete_reply(self._name, answer.complaint)
            return _backoff(tries)
        if answer.meaning is Meaning.SUSPENDED:
            raise self._suspension(f"refused the request (HTTP {answer.status}: {answer.complaint})")
        if answer.meaning is Meaning.OVER_ALLOWANCE:  # the server is up, so this does not count against it
            raise Outage(
                f"{self._subject} was sent a request that is larger than the account or a proxy allows. "
                f"Raise the account's rate tier or the proxy's limit, {_AGAIN} To go on without it, "
                "set `on_error: record`."
            )
        if answer.meaning not in (Meaning.TRANSIENT, Meaning.RATE_LIMIT, Meaning.MALFORMED_CALL):
            raise self._refusal(answer)
        patience = RATE_LIMIT_PATIENCE if answer.meaning is Meaning.RATE_LIMIT else 1
        said = f"(HTTP {answer.status}: {answer.complaint})"
        if answer.delay and answer.delay > LONGEST_ASKED_WAIT_SECONDS:
            wait = f"asks for a wait of {answer.delay / 60:.0f} minutes {said}"
            raise self._outage(wait, "Wait that long", is_final=True)
        if tries > self._spec.retries * patience:
            if answer.meaning is Meaning.RATE_LIMIT:
                raise self._outage(f"stayed rate-limited {said}", "Wait, or lower its `concurrency`")
            raise self._outage(f"kept failing {said}")
        # A delay of 0 is no reason to use up the retries in an instant.
        return max(answer.delay, _backoff(tries) / 100) if answer.delay is not None else _backoff(tries)

    def _refusal(self, answer: Answer) -> SafeproError:
        spec, variable = self._spec, self._spec.key_variable
        problem = f"refused the request (HTTP {answer.status}: {answer.complaint})"
        # Once others were answered, the fault lies in this request alone, and the rest may finish.
        is_rejected = answer.meaning is Meaning.REJECTED and answer.status == 400
        if is_rejected and (self._answers or self._answered_earlier()):
            return self._outage(problem, "It took others. To go on without this one, set `on_error: record`")
        remedy = {
            Meaning.BAD_KEY: f"Check the key in {variable}"
            if variable
            else "Name its key with `api_key_env`",
            Meaning.NO_CREDIT: "Add credit or raise the spending limit",
            Meaning.DAILY_QUOTA: "Wait until tomorrow or raise the daily quota",
        }.get(answer.meaning, "Check its `model`, `base_url`, `params`, `images` and `structured_output`")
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

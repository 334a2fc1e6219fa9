"""Sends requests to a remote model until each has a result, within the model's concurrency and the budget."""

import json
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cache, partial

from safepro.config.model import ModelSpec
from safepro.models import caveats
from safepro.models.budget import Account, BudgetReached
from safepro.models.connection import Connection
from safepro.models.pause import Pause
from safepro.models.prompt_growth import PromptGrowth
from safepro.models.replies import Reply
from safepro.models.requests import Composer, Request
from safepro.models.response_kinds import ResponseKind
from safepro.models.responses import OUTCOMES, Response
from safepro.models.retries import MAY_PASS, RetryPolicy, may_be_the_request, trouble
from safepro.models.throttle import throttle_of
from safepro.records.usage import Usage
from safepro.utils.console import say
from safepro.utils.errors import Outage, SafeproError, Unusable
from safepro.utils.progress import waiting_for

REPLIES_WITHOUT_FINISH_REASON = 3  # after this many, we conclude that the server never sends one
BYTES_PER_TOKEN = 3  # to estimate the cost if a server reports no token counts
MOST_ROUNDS = 10  # of retries for one request, in case it is this request that brings the server down
CROWD = 5  # a server that tells this many requests that it is unavailable, and serves none, is down
SLOW_REPLY_SECONDS = 30  # the progress line mentions a request that has been out for longer

_UNAVAILABLE = (429, 503, 529)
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
        self._connection = Connection(name, spec)
        self._throttle = throttle_of(name, concurrency)
        self._growth = PromptGrowth(spec)
        self._gives_finish_reasons, self._replies_without_reason = False, 0
        self._last_served = 0.0  # when the latest request that got a reply was sent
        self._pause = Pause(name, retries, sleep)
        self._recoveries = 0  # how many requests were answered after a failure that may pass
        self._turned_away: set[str] = set()  # the requests that found it unavailable since its last answer
        self._paid_as_probes: dict[str, Response] = {}
        self._composer = composer = Composer(spec)
        self._harmless = composer.compose(_HARMLESS, cap=composer.cap(_HARMLESS_TOKENS))
        self._warn = cache(lambda warning: say(f"Warning: {warning}"))  # each warning is shown once
        for warning in caveats.warnings_about(name, spec):
            self._warn(warning)

    async def send(self, request: Request) -> Reply:
        """Return a reply that can be cached, or raise an error."""
        try:
            response = await self._outcome(request)
        finally:
            self._turned_away.discard(request.key)
        if response.kind is ResponseKind.BLOCKED:
            await self._require_unsuspended_account()
        return self._reply(request, response)

    async def _outcome(self, request: Request) -> Response:
        """Try the request in rounds. It gets another whenever the model was at fault in the last."""
        tries: Counter[ResponseKind] = Counter()
        had_last_try = False
        for _ in range(MOST_ROUNDS):
            pauses, recoveries = self._pause.count, self._recoveries
            response = await self._with_retries(request, tries)
            if self._retries.is_outcome(response, tries[response.kind]):
                return response
            if response.kind is ResponseKind.REJECTED:
                raise await self._rejection(request, response)
            await self._require_model_up(request, response)
            # If other requests get through on a retry, so may this one. One that timed out may be billed.
            fails_at_random = self._recoveries > recoveries and response.status is not None
            was_down = self._pause.count > pauses or request.key in self._paid_as_probes
            if was_down or (fails_at_random and self._retries.pause_seconds):
                tries.clear()
            elif had_last_try or not self._retries.pause_seconds:
                break
            else:  # an outage may have ended just before the probe
                had_last_try = True
        raise self._failure_of_one(response)

    async def _with_retries(self, request: Request, tries: Counter[ResponseKind]) -> Response:
        """Return an outcome, or the failure after which no retry is left."""
        while True:
            answers_before = self._retries.answers
            response = await self._post(request)
            if response.kind is ResponseKind.REPLY and await self._lacks_usual_finish_reason(response):
                response = replace(
                    response, kind=ResponseKind.INCOMPLETE, complaint="it had no finish reason"
                )
            tries[response.kind] += 1
            if self._retries.is_outcome(response, tries[response.kind]):
                self._recoveries += bool(tries[ResponseKind.TRANSIENT])
                return response
            if response.status in _UNAVAILABLE:
                self._turned_away.add(request.key)
            if (wait := self._retries.wait_after(response, tries[response.kind])) is None:
                return response
            wait *= random.uniform(1, 1.5)
            with waiting_for(f"a retry after {trouble(response)}", "next try", wait):
                await self._sleep(wait)
            if self._retries.answers > answers_before:  # other requests get through, so keep trying
                tries[ResponseKind.RATE_LIMIT] //= 2

    async def _require_model_up(self, request: Request, failure: Response) -> None:
        """Return once a probe shows that the model is up, which may be after a pause."""
        policy = self._retries
        might_stop_wrongly = policy.is_about_to_stop and not failure.is_unreachable
        if not (policy.pause_seconds or may_be_the_request(failure) or might_stop_wrongly):
            raise policy.outage(failure)
        pauses = self._pause.count
        answer = await self._pause.probe(partial(self._probe_for, request), failure)
        if not (_was_served(answer) or self._pause.count > pauses):
            raise policy.outage(failure)

    async def _rejection(self, request: Request, failure: Response) -> SafeproError:
        """A rejection concerns one request, unless the same settings with a harmless message get one too."""
        answer = await self._pause.probe(partial(self._probe_for, request), failure)
        if _was_served(answer) or answer.kind in MAY_PASS:
            return self._failure_of_one(failure)
        if self._retries.answers and answer.status == 400:
            return self._retries.outage(failure)
        return self._retries.refusal(failure)

    def _failure_of_one(self, failure: Response) -> Outage:
        error = self._retries.failure_of_one(failure)
        if isinstance(error, Unusable):  # no error will show it
            self._warn(str(error))
        return error

    async def _probe_for(self, request: Request) -> Response:
        """Send a harmless message with the request's settings.

        An overloaded provider may serve that and nothing longer. The probe is then the request itself.
        """
        is_crowded = len(self._turned_away) >= CROWD and request.key in self._turned_away
        if is_crowded and self._retries.answers and self._retries.pause_seconds:
            probe = request
        else:
            probe = self._composer.compose(_HARMLESS, request.tools, request.schema, request.cap)
        async with self._throttle:
            response = await self._post_now(probe)
        if _was_served(response):
            self._retries.record_sign_of_life()
            if probe is request:
                self._paid_as_probes[request.key] = response
        return response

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
        if paid := self._paid_as_probes.pop(request.key, None):
            return paid
        while True:
            async with self._throttle:
                if not self._pause.is_on:
                    return await self._post_now(request)
            await self._pause.wait()  # with no slot held, since the probe needs one

    async def _post_now(self, request: Request) -> Response:
        """Send the request once. Its cost is recorded before the slot is freed, so the next one sees it."""
        if self._retries.stopped_by:
            raise self._retries.stopped_by.with_traceback(None)
        try:
            self._account.require_budget()
        except BudgetReached as reached:
            raise self._retries.stop(reached) from None
        sent_at = time.monotonic()
        with waiting_for("a reply", "time-out", self._spec.timeout_seconds, quiet_for=SLOW_REPLY_SECONDS):
            response = (await self._connection.post(request.body, request.simplify)).to(request)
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
        self._turned_away.clear()
        if not self._spec.answered_as_asked(response.model):
            self._warn(caveats.mismatch_warning(self._name, self._spec, response.model))
        reply = response.as_reply()
        if not response.message:
            return reply
        has_stalled = self._growth.has_stalled(request, reply.usage.input_tokens)
        was_shortened = caveats.was_shortened(self._spec, request.messages, reply.usage.input_tokens)
        if not (has_stalled or was_shortened):
            return reply
        if was_shortened and caveats.surely_fits(self._spec, request.messages):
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


def _was_served(response: Response) -> bool:
    return response.kind in OUTCOMES or response.kind is ResponseKind.INCOMPLETE

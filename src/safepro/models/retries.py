"""Decides which failed requests are retried and how soon, and which failures stop all calls to a model."""

from safepro.config.model import ModelSpec
from safepro.models.response_kinds import ResponseKind
from safepro.models.responses import OUTCOMES, Response, incomplete_reply
from safepro.utils.errors import Outage, SafeproError

LONGEST_BACKOFF_SECONDS = 30
LONGEST_ASKED_WAIT_SECONDS = 600
RATE_LIMIT_PATIENCE = 3  # a rate limit passes by itself, so it gets this many times the usual retries
BROKEN_REPLY_RETRIES = 2  # a broken reply is billed, so it gets fewer retries than an error
FAILURES_OF_A_DEAD_SERVER = 5  # the model stops when this many requests in a row have used up their retries

_RETRIED = (ResponseKind.TRANSIENT, ResponseKind.RATE_LIMIT, ResponseKind.MALFORMED_CALL)
_CHECK_SERVER = "Check that the server is up and that `base_url` is right"


class RetryPolicy:
    def __init__(self, name: str, spec: ModelSpec) -> None:
        self._name, self._spec = name, spec
        self.answered_earlier = False  # whether the cache has shown that this model accepted other requests
        self.answers = self._failures_in_a_row = 0
        self.stopped_by: SafeproError | None = None  # once this is set, waiting requests fail at once

    def record_answer(self) -> None:
        self.answers += 1
        self._failures_in_a_row = 0

    def is_outcome(self, response: Response, tries: int) -> bool:
        """Whether to keep the response. One with a malformed tool call is kept only after its retries."""
        if response.kind is ResponseKind.MALFORMED_CALL:
            return tries > min(BROKEN_REPLY_RETRIES, self._spec.retries)
        return response.kind in OUTCOMES

    def wait_after(self, response: Response, tries: int) -> float:
        """Return the seconds until the next try, or raise an error if the request must not be tried again."""
        kind, said = response.kind, f"(HTTP {response.status}: {response.complaint})"
        if response.status is None and tries > self._spec.retries:
            raise self._outage(response.complaint, is_final=response.is_unreachable)
        if kind is ResponseKind.INCOMPLETE:
            if tries > min(BROKEN_REPLY_RETRIES, self._spec.retries):
                raise incomplete_reply(self._name, response.complaint)
            return _backoff(tries)
        if kind is ResponseKind.SUSPENDED:
            raise self.suspension(f"refused the request {said}")
        if kind is ResponseKind.OVER_ALLOWANCE:  # the server is up, so this is not counted as its failure
            problem = "was sent a request that is larger than the account or a proxy allows"
            remedy = "Raise the account's rate tier or the proxy's limit"
            raise Outage(self.explain(problem, remedy, "To go on without it, set `on_error: record`."))
        if kind not in _RETRIED:
            raise self._refusal(response, f"refused the request {said}")
        if response.delay and response.delay > LONGEST_ASKED_WAIT_SECONDS:
            wait = f"asks for a wait of {response.delay / 60:.0f} minutes {said}"
            raise self._outage(wait, "Wait that long", is_final=True)
        if kind is ResponseKind.RATE_LIMIT and tries > self._spec.retries * RATE_LIMIT_PATIENCE:
            raise self._outage(f"stayed rate-limited {said}", "Wait, or lower its `concurrency`")
        if kind is not ResponseKind.RATE_LIMIT and tries > self._spec.retries:
            raise self._outage(f"kept failing {said}")
        # Wait a little even if the server asks for no delay, or the retries would be used up in an instant.
        return max(response.delay, _backoff(tries) / 100) if response.delay is not None else _backoff(tries)

    def suspension(self, sign: str) -> SafeproError:
        remedy = "Wait, or ask the provider to restore it"
        return self._outage(f"{sign}, so the account may be suspended", remedy, is_final=True)

    def stop(self, error: SafeproError) -> SafeproError:
        """Keep the first error. A fatal error replaces an outage, since `on_error: record` skips outages."""
        if not self.stopped_by or (isinstance(self.stopped_by, Outage) and not isinstance(error, Outage)):
            self.stopped_by = error
        return self.stopped_by

    def explain(self, problem: str, remedy: str, hint: str | None = None) -> str:
        subject = f"Model '{self._name}' at {self._spec.address}"
        return f"{subject} {problem}. {remedy}, then run the same command again. {hint or ''}".strip()

    def _refusal(self, response: Response, problem: str) -> SafeproError:
        # If other requests were answered, the fault lies in this one alone, and the rest may finish.
        is_rejected = response.kind is ResponseKind.REJECTED and response.status == 400
        if is_rejected and (self.answers or self.answered_earlier):
            return self._outage(problem, "It took others. To go on without this one, set `on_error: record`")
        variable = self._spec.key_variable
        key_remedy = f"Check the key in {variable}" if variable else "Name its key with `api_key_env`"
        remedy = {
            ResponseKind.BAD_KEY: key_remedy,
            ResponseKind.NO_CREDIT: "Add credit or raise the spending limit",
            ResponseKind.DAILY_QUOTA: "Wait until tomorrow or raise the daily quota",
        }.get(response.kind, "Check its `model`, `base_url`, `params`, `images` and `structured_output`")
        return self.stop(
            SafeproError(self.explain(problem, remedy, self._spec.retirement_warning(self._name)))
        )

    def _outage(self, problem: str, remedy: str = _CHECK_SERVER, *, is_final: bool = False) -> SafeproError:
        error = Outage(self.explain(problem, remedy))
        self._failures_in_a_row += 1
        return self.stop(error) if is_final or self._failures_in_a_row >= FAILURES_OF_A_DEAD_SERVER else error


def _backoff(tries: int) -> float:
    return min(2.0 ** min(tries - 2, 10), LONGEST_BACKOFF_SECONDS)

"""Decides which failed requests are retried and how soon, and which failures stop all calls to a model."""

import shutil
from contextlib import suppress
from pathlib import Path

from safepro.config.model import ModelSpec
from safepro.models.caveats import other_api_remedy
from safepro.models.keys import key_remedy
from safepro.models.response_kinds import ResponseKind
from safepro.models.responses import OUTCOMES, Response, incomplete_reply
from safepro.utils.base import digest
from safepro.utils.errors import Outage, SafeproError, Unusable

LONGEST_BACKOFF_SECONDS = 30
LONGEST_ASKED_WAIT_SECONDS = 600
RATE_LIMIT_PATIENCE = 3  # a rate limit passes by itself, so it gets this many times the usual retries
BROKEN_REPLY_RETRIES = 2  # a broken reply is billed, so it gets fewer retries than an error
FAILURES_OF_A_DEAD_SERVER = 5  # the model stops when this many requests in a row have used up their retries
MAY_PASS = (ResponseKind.TRANSIENT, ResponseKind.RATE_LIMIT)
RUN_GOES_ON = "The run goes on without this request, and the next run asks again."

_ANSWERED = "answered"  # in a run's state, a folder with an empty file for each model that has answered
_RETRIED = (*MAY_PASS, ResponseKind.MALFORMED_CALL)
_CHECK_SERVER = "Check that the server is up and that `base_url` is right"
_CHECK_ENTRY = "Check its `model`, `base_url`, `params`, `images` and `structured_output`"


class RetryPolicy:
    def __init__(self, name: str, spec: ModelSpec, state: Path) -> None:
        self._name, self._spec = name, spec
        self._mark = state / _ANSWERED / digest(spec.address, spec.model)[:16]
        self.answers = self._failures_in_a_row = 0
        self._is_up = False  # whether the model has answered this job, if only a probe
        self._rejections: list[str] = []
        self.stopped_by: SafeproError | None = None  # once this is set, waiting requests fail at once

    def record_answer(self) -> None:
        self.answers += 1
        self.record_sign_of_life()

    def record_sign_of_life(self) -> None:
        self._failures_in_a_row = 0
        if not self._is_up:
            self._is_up = True
            with suppress(OSError):  # the mark is only for jobs that start during an outage
                self._mark.parent.mkdir(parents=True, exist_ok=True)
                self._mark.touch()

    @property
    def pause_seconds(self) -> float:
        """A model that has answered no job of this run gets no pause, since its entry is probably wrong."""
        has_answered = self._is_up or self._mark.exists()
        return self._spec.pause_seconds if has_answered and not self.stopped_by else 0

    @property
    def is_about_to_stop(self) -> bool:
        return self._failures_in_a_row + 1 >= FAILURES_OF_A_DEAD_SERVER

    def is_outcome(self, response: Response, tries: int) -> bool:
        """Whether to keep the response. One with a malformed tool call is kept only after its retries."""
        if response.kind is ResponseKind.MALFORMED_CALL:
            return tries > min(BROKEN_REPLY_RETRIES, self._spec.retries)
        return response.kind in OUTCOMES

    def wait_after(self, response: Response, tries: int) -> float | None:
        """Return the seconds until the next try, or raise an error if the request must not be tried again.

        None means that no try is left, and that the fault may be either the request's or the model's.
        """
        kind, said = response.kind, _said(response)
        if kind is ResponseKind.INCOMPLETE:
            if tries > min(BROKEN_REPLY_RETRIES, self._spec.retries):
                raise incomplete_reply(self._name, response.complaint)
            return _backoff(tries)
        if kind is ResponseKind.REJECTED and (other := other_api_remedy(self._spec, response.complaint)):
            raise self.stop(SafeproError(self.explain(f"refused the request {said}", other)))
        if kind is ResponseKind.SUSPENDED:
            raise self.suspension(f"refused the request {said}")
        if kind is ResponseKind.OVER_ALLOWANCE:  # the server is up, so this is not counted as its failure
            problem = "was sent a request that is larger than the account or a proxy allows"
            remedy = "Raise the account's rate tier or the proxy's limit"
            raise Outage(self.explain(problem, remedy, "To go on without it, set `on_error: record`."))
        if kind is ResponseKind.REJECTED:
            return None
        if kind not in _RETRIED:
            raise self.refusal(response)
        if response.delay and response.delay > max(LONGEST_ASKED_WAIT_SECONDS, self.pause_seconds):
            wait = f"asks for a wait of {response.delay / 60:.0f} minutes {said}"
            raise self._outage(wait, "Wait that long", is_final=True)
        patience = RATE_LIMIT_PATIENCE if kind is ResponseKind.RATE_LIMIT else 1
        if tries > self._spec.retries * patience or asks_for_long_wait(response):
            return None
        # Wait a little even if the server asks for no delay, or the retries would be used up in an instant.
        return max(response.delay, _backoff(tries) / 100) if response.delay is not None else _backoff(tries)

    def outage(self, response: Response) -> SafeproError:
        """The error for a request that has used up its retries, when the model may be at fault."""
        return self._outage(*_problem_and_remedy(response), is_final=response.is_unreachable)

    def give_up(self, response: Response) -> SafeproError:
        """Stop the model at the end of its pause. Jobs that start later do not wait for it again."""
        with suppress(OSError):
            self._mark.unlink()
        problem, remedy = _problem_and_remedy(response)
        problem += f", and was not back after a pause of {self._spec.pause_seconds / 60:g} minutes"
        return self.stop(Outage(self.explain(problem, remedy, "To wait longer, raise its `pause_minutes`.")))

    def failure_of_one(self, response: Response) -> Outage:
        """The error for a request that fails though the model is up. It never counts against the model."""
        problem, remedy = _problem_and_remedy(response)
        if not may_be_the_request(response):
            hint = "It answers other requests. To go on without this one, set `on_error: record`."
            return Outage(self.explain(problem, remedy, hint))
        self._rejections.append(problem)
        return Unusable(f"Model '{self._name}' {problem}. {RUN_GOES_ON}")

    def require_few_rejections(self, items: int, *, lost: int) -> None:
        """Fail if rejections cost most of a job's items, since the fault is then not in single tasks."""
        if (rejected := min(len(self._rejections), lost)) > max(1, items / 2):
            problem = f"{self._rejections[0]}, and so lost {rejected} of {items} items"
            hint = "To go on without them, set `on_error: record`."
            raise Outage(self.explain(problem, _CHECK_ENTRY, hint))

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

    def refusal(self, response: Response) -> SafeproError:
        """Stop the model, because it would refuse any request in the same way."""
        problem = f"refused the request {_said(response)}"
        remedy = {
            ResponseKind.BAD_KEY: key_remedy(self._spec),
            ResponseKind.NO_CREDIT: "Add credit or raise the spending limit",
            ResponseKind.DAILY_QUOTA: "Wait until tomorrow or raise the daily quota",
        }.get(response.kind, _CHECK_ENTRY)
        return self.stop(
            SafeproError(self.explain(problem, remedy, self._spec.retirement_warning(self._name)))
        )

    def _outage(self, problem: str, remedy: str = _CHECK_SERVER, *, is_final: bool = False) -> SafeproError:
        error = Outage(self.explain(problem, remedy))
        stops = is_final or self.is_about_to_stop
        self._failures_in_a_row += 1
        return self.stop(error) if stops else error


def forget_answers(state: Path) -> None:
    """Call this as a run starts, so that a server which was left off since the last run fails at once."""
    shutil.rmtree(state / _ANSWERED, ignore_errors=True)


def may_be_the_request(response: Response) -> bool:
    """Whether servers answer in this way to a request that they can never serve."""
    return response.kind is ResponseKind.REJECTED or response.status == 500


def asks_for_long_wait(response: Response) -> bool:
    return (response.delay or 0) > LONGEST_ASKED_WAIT_SECONDS


def trouble(response: Response) -> str:
    """Name a failure in a few words that are the same for many requests, for the progress line."""
    if response.kind is ResponseKind.RATE_LIMIT:
        return "a rate limit"
    if response.status is None:
        return "a time-out" if "timeout_seconds" in response.complaint else "a failed connection"
    return "a broken reply" if response.status == 200 else f"HTTP {response.status}"


def wait_between_probes(probes: int) -> float:
    return _backoff(probes + 2)


def _said(response: Response) -> str:
    return f"(HTTP {response.status}: {response.complaint})"


def _problem_and_remedy(response: Response) -> tuple[str, str]:
    if response.status is None:
        return response.complaint, _CHECK_SERVER
    if response.kind is ResponseKind.RATE_LIMIT:
        return f"stayed rate-limited {_said(response)}", "Wait, or lower its `concurrency`"
    if response.kind is ResponseKind.REJECTED:
        return f"refused the request {_said(response)}", _CHECK_ENTRY
    return f"kept failing {_said(response)}", _CHECK_SERVER


def _backoff(tries: int) -> float:
    return min(2.0 ** min(tries - 2, 10), LONGEST_BACKOFF_SECONDS)

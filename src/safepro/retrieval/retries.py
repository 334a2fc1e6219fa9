"""The ways in which a request can fail, and the retry policy for every request that retrieval makes."""

import random
from collections.abc import Callable

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from safepro.retrieval.clock import Clock

ATTEMPTS = 5
LONGEST_WAIT_S = 120.0


class WebProblem(Exception):
    """The agent or the site is at fault. The agent sees the message, which is cached as a page is."""


class TransientFailure(Exception):
    """A request failed in a way that a retry may fix. `asked_delay` is the server's Retry-After."""

    def __init__(self, message: str, asked_delay: float | None = None) -> None:
        super().__init__(message)
        self.asked_delay = asked_delay
        self.asks_too_long = (asked_delay or 0) > LONGEST_WAIT_S


def is_transient(status: int) -> bool:
    return status in (408, 429) or status >= 500


def retrying(clock: Clock, hold: Callable[[float], None] = lambda _: None) -> AsyncRetrying:
    """Retry after a TransientFailure, and raise the last one if no attempt succeeds."""
    return AsyncRetrying(
        retry=retry_if_exception(lambda e: isinstance(e, TransientFailure) and not e.asks_too_long),
        stop=stop_after_attempt(ATTEMPTS),
        wait=_delay,
        sleep=clock.sleep,
        before_sleep=lambda state: hold(_last_asked_delay(state) or 0),
        reraise=True,
    )


def _last_asked_delay(state: RetryCallState) -> float | None:
    failure = state.outcome and state.outcome.exception()
    return failure.asked_delay if isinstance(failure, TransientFailure) else None


def _delay(state: RetryCallState) -> float:
    """Use the server's delay, or one that doubles. Jitter keeps waiting requests from retrying together."""
    asked = _last_asked_delay(state)
    return (2.0 ** (state.attempt_number - 2) if asked is None else asked) * random.uniform(1, 1.25)

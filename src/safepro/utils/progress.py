"""The progress line. Code at any depth reports to the line of the work that it runs under."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from safepro.utils.console import say
from safepro.utils.text import plural

PROGRESS_SECONDS = 10

_current: ContextVar["Progress | None"] = ContextVar("progress", default=None)


@dataclass(frozen=True, eq=False)
class _Wait:
    reason: str
    deadline: str  # names what happens at `until`
    until: float
    shown_from: float


class Progress:
    def __init__(
        self, label: str, total: int | None, spent: Callable[[], float | None], note: Callable[[], str] = str
    ) -> None:
        """`total` is None for work that is still arriving. What `note` returns follows the counts."""
        self._note = note
        self.done = self.failed = self.invalid = self.turns = 0
        self.waits: set[_Wait] = set()
        self._at_first_tick: int | None = None
        self._label, self._total, self._spent, self._start = label, total, spent, time.monotonic()

    @contextmanager
    def as_current(self) -> Iterator[None]:
        """The tasks that are created inside this block report to this line."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def show(self) -> None:
        now = time.monotonic()
        elapsed, left = now - self._start, self._total and self._total - self.done - self.failed
        of_total = "" if self._total is None else f"/{self._total}"
        parts = [f"{self.done}{of_total} done", f"{self.failed} failed", f"{self.invalid} invalid"]
        if self.turns:
            parts.append(plural(self.turns, "turn"))
        if (dollars := self._spent()) is not None:
            parts.append(f"${dollars:,.2f} spent")
        # Ignore what was done before the first tick, since cache hits would make the pace look too fast.
        if left and self._at_first_tick is not None and (since := self.done - self._at_first_tick):
            parts.append(f"about {_duration(left * (elapsed - PROGRESS_SECONDS) / since)} left")
        counts = f"{self._label}: {', '.join(parts)} [{_duration(elapsed)}]"
        say("; ".join(filter(None, [counts, self._note(), *self._waiting(now)])))

    async def tick(self) -> None:
        while True:
            await asyncio.sleep(PROGRESS_SECONDS)
            self.show()
            if self._at_first_tick is None:
                self._at_first_tick = self.done

    def _waiting(self, now: float) -> Iterator[str]:
        ends: dict[tuple[str, str], list[float]] = {}
        for wait in self.waits:
            if wait.shown_from <= now:
                ends.setdefault((wait.reason, wait.deadline), []).append(wait.until)
        for (reason, deadline), times in sorted(ends.items()):
            who = f"{len(times)} requests " * (len(times) > 1)
            yield f"{who}waiting for {reason}, {deadline} in {_duration(max(0, min(times) - now))}"


@contextmanager
def waiting_for(reason: str, deadline: str, seconds: float, *, quiet_for: float = 0) -> Iterator[None]:
    """Show "waiting for <reason>, <deadline> in <time left>" once the block has run `quiet_for` seconds."""
    progress, now = _current.get(), time.monotonic()
    waits = progress.waits if progress else set()
    waits.add(wait := _Wait(reason, deadline, now + seconds, now + quiet_for))
    try:
        yield
    finally:
        waits.remove(wait)


def count_turn() -> None:
    if progress := _current.get():
        progress.turns += 1


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{minutes}:{seconds:02}"

"""Runs many items concurrently and shows progress. A failed item does not cancel the others."""

import asyncio
import heapq
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from itertools import count
from math import inf
from typing import TypeVar

from safepro.utils.errors import DiskFull, NotCached, Outage, SafeproError, Unusable
from safepro.utils.progress import Progress
from safepro.utils.text import abridged

Item = TypeVar("Item")
Result = TypeVar("Result")


class PrioritySemaphore:
    """A semaphore that serves the lowest rank first, and equal ranks in the order of their arrival.

    Whoever has waited for `patience` seconds goes before all ranks, so that no one starves.
    """

    def __init__(self, slots: int, patience: float) -> None:
        self._free, self._patience, self._arrivals = slots, patience, count()
        self._waiting: list[tuple[float, int, asyncio.Future[None]]] = []

    @asynccontextmanager
    async def held(self, rank: int) -> AsyncIterator[None]:
        loop, arrival = asyncio.get_running_loop(), next(self._arrivals)
        granted = loop.create_future()
        heapq.heappush(self._waiting, (rank, arrival, granted))
        overdue = loop.call_later(self._patience, heapq.heappush, self._waiting, (-inf, arrival, granted))
        self._grant()
        try:
            await granted
            yield
        finally:
            overdue.cancel()
            if not granted.cancelled():
                self._free += 1
                self._grant()

    def _grant(self) -> None:
        while self._free and self._waiting:
            if not (granted := heapq.heappop(self._waiting)[2]).done():
                self._free -= 1
                granted.set_result(None)


async def finish_all(work: Iterable[Awaitable[Result]]) -> list[Result]:
    """Like `asyncio.gather`, but raise a failure only after the rest has ended, since it is paid for."""
    tasks = [asyncio.ensure_future(item) for item in work]
    await asyncio.gather(*tasks, return_exceptions=True)
    if errors := [error for task in tasks if (error := task.exception())]:
        raise _as_one(errors)
    return [task.result() for task in tasks]


async def work_through(
    label: str,
    items: Sequence[Item],
    work: Callable[[Item], Awaitable[Result]],
    *,
    at_once: int,
    spent: Callable[[], float | None] = lambda: None,
    is_invalid: Callable[[Result], bool] = lambda _: False,
    note: Callable[[], str] = str,
) -> list[Result]:
    progress = Progress(label, len(items), spent, note)
    waiting = iter(enumerate(items))
    results: dict[int, Result] = {}
    errors: list[Exception] = []

    async def worker() -> None:
        for position, item in waiting:
            try:
                results[position] = await work(item)
                progress.done += 1
                progress.invalid += is_invalid(results[position])
            except DiskFull:
                raise
            except Exception as error:
                errors.append(error)
                progress.failed += 1

    workers: list[asyncio.Task[None]] = []
    ticker = asyncio.create_task(progress.tick())
    try:
        for _ in range(min(at_once, len(items))):
            with progress.as_current():
                workers.append(asyncio.create_task(worker()))
            await asyncio.sleep(0)  # let the first requests go out while later ones are being composed
        await asyncio.gather(*workers)
    finally:
        for task in (ticker, *workers):
            task.cancel()
        await asyncio.wait([ticker, *workers])
        if items:
            progress.show()
    if errors:
        raise _as_one(errors)
    return [results[position] for position in range(len(items))]


def _as_one(errors: Sequence[BaseException]) -> BaseException:
    if unexpected := [error for error in errors if not isinstance(error, SafeproError)]:
        return unexpected[0]
    distinct = list({str(error): error for error in errors}.values())
    if full := [error for error in distinct if isinstance(error, DiskFull)]:
        return full[0]
    if len(distinct) == 1:
        return distinct[0]
    if misses := [error.what for error in distinct if isinstance(error, NotCached)]:
        return NotCached(abridged(misses, separator="; "))
    # An outage may be recorded and skipped, so the combined error is an outage only if all of them are.
    kind = next(k for k in (Unusable, Outage, SafeproError) if all(isinstance(one, k) for one in distinct))
    return kind(abridged([str(error) for error in distinct], 5, "\n"))

"""Tries a page until it is read, or until it is clear whose fault it is that it cannot be."""

import asyncio
from collections import defaultdict

import httpx

from safepro.retrieval.clock import Clock, Pacer
from safepro.retrieval.problem import WebProblem
from safepro.retrieval.service import ATTEMPTS, LONGEST_WAIT_S, retry_delay
from safepro.retrieval.visit import Body, Busy, SiteUnreachable, Visitor, checked_url, host_of
from safepro.utils.errors import Outage

CONCURRENCY = 32
SITE_REQUESTS_PER_MINUTE = 120  # a burst would earn a 429, which the agent would be told is the site's fault
SITE_ATTEMPTS = 3


class Fetcher:
    def __init__(self, visitor: Visitor, clock: Clock, *, share: int) -> None:
        self._visitor = visitor
        self._clock = clock
        self._slots = asyncio.Semaphore(CONCURRENCY)
        self._sites: dict[str, Pacer] = defaultdict(lambda: Pacer(SITE_REQUESTS_PER_MINUTE / share, clock))

    async def close(self) -> None:
        await self._visitor.close()

    async def fetch(self, text: str) -> Body:
        """A site is blamed only after several failures, each with our own network seen to work."""
        url = checked_url(text)
        site_failures = 0
        for attempt in range(1, ATTEMPTS + 1):
            asked = None
            try:
                return await self._read(url)
            except Busy as busy:
                failure, asked = str(busy), busy.asked_delay
                site_failures += 1
            except SiteUnreachable as unreachable:
                failure = str(unreachable)
                site_failures += await self._visitor.network_is_up()
            if site_failures == SITE_ATTEMPTS or (asked or 0) > LONGEST_WAIT_S:
                raise WebProblem(failure)
            if attempt < ATTEMPTS:
                await self._clock.sleep(retry_delay(attempt, asked))
        raise Outage(
            f"The agent could not fetch from {host_of(url)}, and the sites in `web.network_check_urls` do "
            "not answer either. Check the network (pages are fetched directly, never through a proxy) and "
            "run the same command again, or remove `web:` from the config."
        )

    async def _read(self, url: httpx.URL) -> Body:
        await self._sites[host_of(url)].turn()
        async with self._slots:
            return await self._visitor.read(url)

"""Tries a page until it is read, or until it is clear whose fault it is that it cannot be."""

import asyncio
from collections import defaultdict

from safepro.retrieval.clock import Clock, Pacer
from safepro.retrieval.problem import WebProblem
from safepro.retrieval.retries import TransientFailure, retrying
from safepro.retrieval.visit import Body, SiteUnreachable, Visitor, checked_url, host_of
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

        async def attempt() -> Body:
            nonlocal site_failures
            await self._sites[host_of(url)].turn()
            try:
                async with self._slots:
                    return await self._visitor.read(url)
            except TransientFailure as failure:
                if not isinstance(failure, SiteUnreachable) or await self._visitor.network_is_up():
                    site_failures += 1
                if site_failures == SITE_ATTEMPTS or failure.asks_too_long:
                    raise WebProblem(str(failure)) from None
                raise

        try:
            return await retrying(self._clock)(attempt)
        except TransientFailure:
            raise Outage(
                f"The agent could not fetch from {host_of(url)}, and the sites in `web.network_check_urls` "
                "do not answer either. Check the network (pages are fetched directly, never through a proxy) "
                "and run the same command again, or remove `web:` from the config."
            ) from None

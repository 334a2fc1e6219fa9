"""Retries a page until it is read, or until it is clear whether the site or our network is at fault."""

import asyncio
from collections import defaultdict

from safepro.retrieval.clock import Clock, RequestSpacer
from safepro.retrieval.page_reader import Body, PageReader, SiteUnreachable, checked_url, host_of
from safepro.retrieval.problem import WebProblem
from safepro.retrieval.retries import TransientFailure, retrying
from safepro.utils.errors import Outage

CONCURRENCY = 32
SITE_REQUESTS_PER_MINUTE = 120  # a burst would cause a 429, which the agent would see as the site's fault
SITE_ATTEMPTS = 3


class Fetcher:
    def __init__(self, reader: PageReader, clock: Clock, *, shards: int) -> None:
        self._reader = reader
        self._clock = clock
        self._slots = asyncio.Semaphore(CONCURRENCY)
        self._sites: dict[str, RequestSpacer] = defaultdict(
            lambda: RequestSpacer(SITE_REQUESTS_PER_MINUTE / shards, clock)
        )

    async def close(self) -> None:
        await self._reader.close()

    async def fetch(self, text: str) -> Body:
        """Fetch a URL. The site is blamed only after several failures while our own network was working."""
        url = checked_url(text)
        site_failures = 0

        async def attempt() -> Body:
            nonlocal site_failures
            await self._sites[host_of(url)].wait()
            try:
                async with self._slots:
                    return await self._reader.read(url)
            except TransientFailure as failure:
                if not isinstance(failure, SiteUnreachable) or await self._reader.network_is_up():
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

"""The agent's web search and fetch tools, whose results are cached."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from safepro.config.web import WebConfig
from safepro.retrieval.addresses import Resolver, system_resolver
from safepro.retrieval.benchmark_pages import REFUSAL, holds_criteria
from safepro.retrieval.cached_requests import CachedRequests
from safepro.retrieval.clock import Clock
from safepro.retrieval.page import Page
from safepro.retrieval.retries import WebProblem
from safepro.retrieval.search import Searcher, SearchResults
from safepro.store.cache import Cache, CacheEntry
from safepro.utils.base import Record

if TYPE_CHECKING:
    import httpx

    from safepro.retrieval.fetcher import Fetcher

__all__ = ["Web", "WebProblem"]


@dataclass
class Web(AbstractAsyncContextManager["Web"]):
    """Both tools raise WebProblem for what the agent should be told, and SafeproError for what stops a run.

    `shards` is the number of jobs that share the rate limits. Only `fetch` uses `resolver` and `transport`.
    """

    cache: Cache
    config: WebConfig
    offline: bool
    shards: int = 1
    clock: Clock = field(default_factory=Clock)
    resolver: Resolver = system_resolver
    transport: "httpx.AsyncBaseTransport | None" = None

    def __post_init__(self) -> None:
        self._searches = CachedRequests(self.cache, "searches", offline=self.offline)
        self._pages = CachedRequests(self.cache, "pages", offline=self.offline)
        self._searcher: Searcher | None = None
        self._fetcher: Fetcher | None = None

    async def __aexit__(self, *_: object) -> None:
        for tool in (self._searcher, self._fetcher):
            if tool is not None:
                await tool.aclose()

    async def search(self, query: str) -> SearchResults:
        query = " ".join(query.split())
        entry = await self._searches.get(
            {"service": self.config.search, "query": query, "results": self.config.results},
            lambda: self._outcome(self._search, query),
            what=f"the web search for {query!r}",
        )
        found = SearchResults.model_validate(_answer(entry))
        # Both tools check what the cache gives them, since it may be older than the rule.
        allowed = (one for one in found.results if not holds_criteria(one.url, one.snippet.encode()))
        return found.model_copy(update={"results": tuple(allowed)})

    async def fetch(self, url: str) -> Page:
        """The page's content is `cache.blob(page.sha256)`."""
        url = url.strip().partition("#")[0]
        if holds_criteria(url):
            raise WebProblem(REFUSAL)
        entry = await self._pages.get(
            {"url": url, "max_bytes": self.config.max_page_bytes},
            lambda: self._outcome(self._fetch, url),
            what=f"the page {url}",
            intact=self._has_content,
        )
        page = Page.model_validate(_answer(entry))
        if holds_criteria(page.url, self.cache.blob(page.sha256)):
            raise WebProblem(REFUSAL)
        return page

    async def _search(self, query: str) -> SearchResults:
        if self._searcher is None:
            self._searcher = Searcher(self.config, self.clock, shards=self.shards)
        return await self._searcher.search(query)

    async def _fetch(self, url: str) -> Page:
        if self._fetcher is None:
            from safepro.retrieval.fetcher import Fetcher

            self._fetcher = Fetcher(self.config, self.clock, self.shards, self.resolver, self.transport)
        body = await self._fetcher.fetch(url)
        return Page.of(body, sha256=self.cache.put_blob(body.content), date=self.clock.today())

    async def _outcome(self, tool: Callable[[str], Awaitable[Record]], argument: str) -> CacheEntry:
        try:
            return {"answer": (await tool(argument)).model_dump(mode="json")}
        except WebProblem as problem:
            return {"problem": str(problem), "date": self.clock.today()}

    def _has_content(self, entry: CacheEntry) -> bool:
        return "problem" in entry or self.cache.find_blob(entry["answer"]["sha256"]) is not None


def _answer(entry: CacheEntry) -> object:
    if "problem" in entry:
        raise WebProblem(entry["problem"])
    return entry["answer"]

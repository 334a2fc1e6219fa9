"""The agent's web search and fetch tools, whose results are cached."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Self

from safepro.config.web import WebConfig
from safepro.retrieval.addresses import Resolver, system_resolver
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


class Web:
    """Both tools raise WebProblem for what the agent should be told, and SafeproError for what stops a run.

    `shards` is the number of jobs that share the rate limits. Only `fetch` uses `resolver` and `transport`.
    """

    def __init__(
        self,
        cache: Cache,
        config: WebConfig,
        *,
        offline: bool,
        shards: int = 1,
        clock: Clock | None = None,
        resolver: Resolver = system_resolver,
        transport: "httpx.AsyncBaseTransport | None" = None,
    ) -> None:
        self._cache = cache
        self._config = config
        self._shards = shards
        self._clock = clock or Clock()
        self._resolver = resolver
        self._transport = transport
        self._searches = CachedRequests(cache, "searches", offline=offline)
        self._pages = CachedRequests(cache, "pages", offline=offline)
        self._searcher: Searcher | None = None
        self._fetcher: Fetcher | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for tool in (self._searcher, self._fetcher):
            if tool is not None:
                await tool.close()

    async def search(self, query: str) -> SearchResults:
        query = " ".join(query.split())
        entry = await self._searches.get(
            {"service": self._config.search, "query": query, "results": self._config.results},
            lambda: self._outcome(self._search, query),
            what=f"the web search for {query!r}",
        )
        return SearchResults.model_validate(_answer(entry))

    async def fetch(self, url: str) -> Page:
        """The page's content is `cache.blob(page.sha256)`."""
        url = url.strip().partition("#")[0]
        entry = await self._pages.get(
            {"url": url, "max_bytes": self._config.max_page_bytes},
            lambda: self._outcome(self._fetch, url),
            what=f"the page {url}",
            intact=self._has_content,
        )
        return Page.model_validate(_answer(entry))

    async def _search(self, query: str) -> SearchResults:
        if self._searcher is None:
            self._searcher = Searcher(self._config, self._clock, shards=self._shards)
        return await self._searcher.search(query)

    async def _fetch(self, url: str) -> Page:
        if self._fetcher is None:
            from safepro.retrieval.fetcher import Fetcher

            self._fetcher = Fetcher(self._config, self._clock, self._shards, self._resolver, self._transport)
        body = await self._fetcher.fetch(url)
        return Page.of(body, sha256=self._cache.put_blob(body.content), date=self._clock.today())

    async def _outcome(self, tool: Callable[[str], Awaitable[Record]], argument: str) -> CacheEntry:
        try:
            return {"answer": (await tool(argument)).model_dump(mode="json")}
        except WebProblem as problem:
            return {"problem": str(problem), "date": self._clock.today()}

    def _has_content(self, entry: CacheEntry) -> bool:
        return "problem" in entry or self._cache.find_blob(entry["answer"]["sha256"]) is not None


def _answer(entry: CacheEntry) -> object:
    if "problem" in entry:
        raise WebProblem(entry["problem"])
    return entry["answer"]

"""Web search through Tavily or SearXNG."""

import re
from typing import TYPE_CHECKING, Any, NoReturn

from safepro.config.web import WebConfig
from safepro.retrieval.clock import Clock
from safepro.retrieval.retries import WebProblem
from safepro.retrieval.service import Service, bearer, json_object, origin, status_of
from safepro.utils.base import Json, Record
from safepro.utils.errors import SafeproError

if TYPE_CHECKING:
    import httpx

CONCURRENCY = 8
MAX_QUERY_CHARACTERS = 400  # Tavily's limit, used for SearXNG too so that the agent's tool is the same
NAMES = {"tavily": "Tavily", "searxng": "SearXNG"}


class SearchResult(Record):
    title: str
    url: str
    snippet: str


class SearchResults(Record):
    query: str
    results: tuple[SearchResult, ...]  # empty only if the service worked and found nothing
    source: str
    date: str

    def as_text(self) -> str:
        found = [
            f"{rank}. {result.title}\n{result.url}\n{result.snippet}".rstrip()
            for rank, result in enumerate(self.results, 1)
        ]
        return "\n\n".join(found) or "The search found nothing."


def search_headers(config: WebConfig) -> dict[str, str]:
    """Return the API key as a header, or raise an error if the config needs a key that is not set."""
    if config.key_variable is None:
        return {}
    if headers := bearer(config.key_variable):
        return headers
    raise SafeproError(
        f"Web search needs a key in {config.key_variable}, which is not set. "
        "Export it, or remove `search` from `web:` in the config."
    )


class Searcher(Service):
    def __init__(self, config: WebConfig, clock: Clock, *, shards: int) -> None:
        if config.search is None:
            raise SafeproError("No search service is configured. Set `web.search` to tavily or searxng.")
        super().__init__(
            NAMES[config.search],
            clock=clock,
            concurrency=CONCURRENCY,
            per_minute=config.searches_per_minute / shards,
            remedy="Check the network, the service and `web.base_url`",
        )
        self._config = config
        self._source = f"{self._name} at {origin(config.search_url)}"

    async def search(self, query: str) -> SearchResults:
        _check(query)
        response = await self._ask(query)
        if response.status_code != 200:
            self._refuse(response)
        results = _results(json_object(response))[: self._config.results]
        return SearchResults(query=query, results=results, source=self._source, date=self._clock.today())

    async def _ask(self, query: str) -> "httpx.Response":
        url = self._config.search_url
        # A redirect would lose the key or the query, and another server's answer would be accepted.
        options: dict[str, Any] = {"headers": search_headers(self._config), "follow_redirects": False}
        if self._config.search == "tavily":
            body = {"query": query, "max_results": self._config.results, "search_depth": "basic"}
            return await self.request("POST", url, json=body, retry_reason=_retry_reason, **options)
        # To SearXNG, `!word` picks an engine or redirects, and `<number` sets its time-out.
        plain = re.sub(r"(?<!\S)<", "< ", re.sub(r"(?<!\S)!+", "", query))
        params = {"q": plain, "format": "json"}
        return await self.request("GET", url, params=params, retry_reason=_retry_reason, **options)

    def _refuse(self, response: "httpx.Response") -> NoReturn:
        """Raise the error for a refusal. The body is never quoted, because it may contain the API key."""
        status = response.status_code
        if status == 414 or (status == 400 and "query" in response.text.lower()):
            raise WebProblem("The search service did not accept this query. Word it differently.")
        variable = self._config.key_variable
        if status in (402, 432, 433):
            remedy = "The account's credit or plan limit is used up: raise it, then run the command again."
        elif status == 403 and self._config.search == "searxng":
            remedy = "Add `json` to `search.formats` in the server's settings.yml."
        elif status in (401, 403):
            remedy = f"Check the key in {variable}." if variable else "Name its key in `web.api_key_env`."
        else:
            remedy = "Check `web.search` and `web.base_url`."
        raise SafeproError(f"{self._source} answers {status_of(response)}. {remedy}")


def _check(query: str) -> None:
    if not re.search(r"\w", query):
        raise WebProblem("The query holds no word to search for.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise WebProblem(f"The query has {len(query)} characters, and the limit is {MAX_QUERY_CHARACTERS}.")
    if query != _text(query):
        raise WebProblem("The query is not valid Unicode.")


def _retry_reason(response: "httpx.Response") -> str | None:
    """Describe what is wrong with a broken answer, so that it is not mistaken for an empty result."""
    if response.status_code != 200:
        return None
    body = json_object(response)
    if not isinstance(body.get("results"), list) or (body["results"] and not _results(body)):
        return "its answer is not a list of search results"
    if not body["results"] and body.get("unresponsive_engines"):
        return f"it found nothing while these engines were down: {body['unresponsive_engines']}"
    return None


def _results(body: Json) -> tuple[SearchResult, ...]:
    return tuple(
        SearchResult(title=_text(row.get("title")), url=_text(row["url"]), snippet=_text(row.get("content")))
        for row in body["results"]
        if isinstance(row, dict) and row.get("url")
    )


def _text(value: object) -> str:
    """Replace lone UTF-16 surrogates, which a truncated snippet may hold and UTF-8 cannot store."""
    return str(value or "").encode(errors="replace").decode().strip()

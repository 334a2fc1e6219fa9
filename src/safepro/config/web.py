"""The `web:` key of a run's config: the agent's web tools."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from safepro.config.fields import IN_EVERY_KEY, Stage
from safepro.utils.base import Record

TAVILY = "https://api.tavily.com"


def _http_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("it must be an address that starts with http:// or https://")
    return url.rstrip("/")


Address = Annotated[str, AfterValidator(_http_address)]


class WebConfig(Record):
    search: Annotated[Literal["tavily", "searxng"] | None, IN_EVERY_KEY] = Field(
        default=None,
        description="The service behind `web_search`. With none, the agent can only fetch pages.",
    )
    base_url: Annotated[Address | None, Stage.NONE] = Field(
        default=None, description="The search service's address. SearXNG needs one; Tavily has its own."
    )
    api_key_env: Annotated[str | None, Stage.NONE] = Field(
        default=None,
        description="The variable that holds the search key: by default TAVILY_API_KEY at Tavily's own "
        "address, and none anywhere else.",
    )
    results: Annotated[int, IN_EVERY_KEY] = Field(
        default=5, ge=1, le=20, description="The most results that a search returns."
    )
    searches_per_minute: Annotated[float, Stage.NONE] = Field(
        default=100, gt=0, description="The search service's rate limit, summed over all jobs."
    )
    max_page_bytes: Annotated[int, IN_EVERY_KEY] = Field(
        default=5_000_000,
        gt=0,
        description="A fetched page is cut at this size, counted after decompression.",
    )
    fetch_timeout_s: Annotated[float, Stage.NONE] = Field(
        default=30, gt=0, description="The time allowed for one try at a page, with its redirects and body."
    )
    network_check_urls: Annotated[tuple[Address, ...], Stage.NONE] = Field(
        default=("https://example.com", "https://www.wikipedia.org"),
        min_length=1,
        description="Asked only after a site could not be reached. If none answers, the fault is our "
        "network's and the run stops; otherwise it is the site's, and the agent is told.",
    )

    @property
    def search_url(self) -> str:
        return f"{self.base_url or TAVILY}/search"

    @property
    def key_variable(self) -> str | None:
        """The variable whose key a search sends. Tavily's goes to no other address unless it is named."""
        if self.api_key_env is None and self.search == "tavily" and self.base_url in (None, TAVILY):
            return "TAVILY_API_KEY"
        return self.api_key_env

    @model_validator(mode="after")
    def _names_a_service(self) -> Self:
        if self.search == "searxng" and self.base_url is None:
            raise ValueError("`search: searxng` needs `base_url`, the address of your SearXNG server")
        if self.search is None and (self.base_url or self.api_key_env):
            raise ValueError("`base_url` and `api_key_env` need `search: tavily` or `search: searxng`")
        return self

"""The `web:` key of a run's config: the agent's web tools."""

from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from safepro.records.base import Record


class WebConfig(Record):
    search: Literal["tavily", "searxng"] | None = Field(
        default=None,
        description="The service behind `web_search`. With none, the agent can only fetch pages.",
    )
    base_url: str | None = Field(
        default=None, description="The search service's address. SearXNG needs one; Tavily has its own."
    )
    api_key_env: str | None = Field(
        default=None,
        description="The variable that holds the search key: by default TAVILY_API_KEY at Tavily's own address, "
        "and none anywhere else.",
    )
    results: int = Field(default=5, ge=1, le=20, description="The most results that a search returns.")
    searches_per_minute: float = Field(
        default=100, gt=0, description="The search service's rate limit, summed over all jobs."
    )
    max_page_bytes: int = Field(
        default=5_000_000,
        gt=0,
        description="A fetched page is cut at this size, counted after decompression.",
    )
    fetch_timeout_s: float = Field(
        default=30, gt=0, description="The time allowed for one try at a page, with its redirects and body."
    )

    @field_validator("base_url")
    @classmethod
    def _is_an_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("it must be an address such as http://127.0.0.1:8888")
        return url.rstrip("/")

    @model_validator(mode="after")
    def _names_a_service(self) -> Self:
        if self.search == "searxng" and self.base_url is None:
            raise ValueError("`search: searxng` needs `base_url`, the address of your SearXNG server")
        if self.search is None and (self.base_url or self.api_key_env):
            raise ValueError("`base_url` and `api_key_env` need `search: tavily` or `search: searxng`")
        return self

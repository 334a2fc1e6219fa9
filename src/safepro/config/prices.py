"""A model's price: as a config gives it, or from the data that is bundled with genai-prices.

That library also knows context windows. Its updater is never started, so nothing is downloaded. Loading its
data takes about half a second, so it is imported only when a figure is needed.
"""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from safepro.records.usage import Usage
from safepro.utils.base import Record

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

# From GPT-5 on, OpenAI's large windows include this many tokens that only the reply can use.
_RESERVED_FOR_OUTPUT, _SMALLEST_WITH_RESERVE = 128_000, 400_000
_HAS_RESERVE = re.compile(r"\bgpt-([5-9]|\d\d)\b")

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Price(Record):
    """US dollars for a million tokens."""

    input: Dollars = Field(description="For input tokens.")
    cached: Dollars | None = Field(None, description="For input that the provider had cached, if cheaper.")
    output: Dollars = Field(description="For output tokens, reasoning included.")
    cache_write: Dollars | None = Field(None, description="For input written to the cache, if dearer.")

    def cost(self, usage: Usage) -> float:
        fresh = max(0, usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens)
        return (
            fresh * self.input
            + usage.cached_tokens * (self.input if self.cached is None else self.cached)
            + usage.cache_write_tokens * (self.input if self.cache_write is None else self.cache_write)
            + usage.output_tokens * self.output
        ) / 1e6


@dataclass(frozen=True)
class PriceListing:
    """A model in one provider's price list."""

    provider: "Provider"
    model: "ModelInfo"

    @property
    def input_limit(self) -> int | None:
        window = self.model.context_window
        if window and window >= _SMALLEST_WITH_RESERVE and _HAS_RESERVE.search(self.model.id):
            return window - _RESERVED_FOR_OUTPUT
        return window

    def cost(self, usage: Usage, options: dict[str, str], at: datetime | None = None) -> float:
        """The dollars for one request. Its size, its time and `options` like `service_tier` set the rate."""
        import genai_prices

        cached = min(usage.cached_tokens, usage.input_tokens)
        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            cache_read_tokens=cached,
            cache_write_tokens=min(usage.cache_write_tokens, usage.input_tokens - cached),
            output_tokens=usage.output_tokens,
        )
        price = self.model.calc_price(
            counts, self.provider, genai_request_timestamp=at, price_context=options
        )
        return float(price.total_price)


@cache
def find_listing(
    model: str, *, provider: str | None = None, address: str | None = None
) -> PriceListing | None:
    """Find a model by the library's id for its provider, or by the address that serves it."""
    from genai_prices.data_snapshot import get_snapshot

    if not (provider or address):  # the library would guess the provider from the model's name
        return None
    try:
        return PriceListing(*get_snapshot().find_provider_model(model, None, provider, address))
    except LookupError:
        return None

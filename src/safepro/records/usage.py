"""The tokens that a model read and wrote, and what they cost."""

from typing import Self

from safepro.utils.base import Json, Record


class Usage(Record):
    input_tokens: int = 0
    cached_tokens: int = 0  # the part of the input that the provider had cached
    output_tokens: int = 0
    cache_write_tokens: int = 0  # the part of the input that the provider wrote to its cache

    def __add__(self, other: Self) -> "Usage":
        return Usage(**{name: getattr(self, name) + getattr(other, name) for name in Usage.model_fields})


class Payment(Usage):
    """What one request cost at the moment that it was made."""

    # The start of the reply's cache key. A failed attempt has none, and nor has what release 0.1.0 stored.
    reply: str | None = None
    usd: float | None = None  # None if the model had no price


def payments_of(entry: Json) -> tuple[Payment, ...]:
    """Read the payments from a reply's cache entry. Release 0.1.0 recorded only the tokens."""
    return tuple(Payment(**fields) for fields in entry.get("payments", [entry["usage"]]))

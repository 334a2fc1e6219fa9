"""The tokens that a model read and wrote."""

from typing import Self

from safepro.utils.base import Record


class Usage(Record):
    input_tokens: int = 0
    cached_tokens: int = 0  # the part of the input that the provider had cached
    output_tokens: int = 0
    cache_write_tokens: int = 0  # the part of the input that the provider wrote to its cache

    def __add__(self, other: Self) -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})

"""The tokens that a model read and wrote."""

from typing import Self

from safepro.utils.base import Record


class Usage(Record):
    input_tokens: int = 0
    cached_tokens: int = 0  # the part of the input that the provider had cached
    output_tokens: int = 0

    def __add__(self, other: Self) -> "Usage":
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
        )

"""A model as a config describes it."""

from functools import cache
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, PositiveFloat, PositiveInt, model_validator

from safepro.records.base import Record
from safepro.records.locations import CONFIG
from safepro.records.text import read_yaml, suggestion

LOCAL = "huggingface"
OUTPUT_CAPS = ("max_tokens", "max_completion_tokens")

StructuredOutput = Literal["json_schema", "json_object", "none"]
Dollars = Annotated[float, Field(ge=0)]


class Provider(Record):
    base_url: str | None = None
    api_key_env: str | None = None
    output_cap: str = "max_tokens"
    output_tokens: int | None = None  # sent where a request must have a cap
    structured_output: StructuredOutput = "none"


@cache
def providers() -> dict[str, Provider]:
    return {name: Provider(**entry) for name, entry in read_yaml(CONFIG / "providers.yaml").items()}


class Price(Record):
    """US dollars for a million tokens."""

    input: Dollars
    cached: Dollars | None = None
    output: Dollars


class ModelSpec(Record):
    model: str = Field(min_length=1)
    provider: str | None = None
    base_url: str | None = Field(None, pattern=r"^https?://[^/@\s]+(/\S*)?$")
    api_key_env: str | None = Field(None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    identity: str | None = None
    revision: str | None = None
    kind: Literal["chat", "entailment"] = "chat"
    tool_calls: Literal["native", "fenced"] | None = None
    images: bool = False
    structured_output: StructuredOutput | None = None
    context_tokens: int = Field(128_000, ge=1024)
    params: dict[str, JsonValue] = Field(default_factory=dict)
    price: Price | None = None
    concurrency: PositiveInt = 16
    timeout_seconds: PositiveFloat = 600
    retries: int = Field(5, ge=0)

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.provider is not None and self.provider not in providers():
            raise ValueError(f"unknown provider '{self.provider}'. {suggestion(self.provider, providers())}")
        if not self.is_local and self.address is None:
            raise ValueError("give `base_url`, or a `provider` that has an address")
        if self.is_local and (self.base_url or self.images or self.tool_calls == "native"):
            raise ValueError(
                f"`provider: {LOCAL}` runs here, with text and fenced code only. "
                "For images or native tool calls, serve the model and give its `base_url` with no provider"
            )
        if self.kind == "entailment" and not self.is_local:
            raise ValueError(f"an entailment model needs `provider: {LOCAL}`")
        if reserved := sorted({"model", "messages", "tools", "stream", "n"} & set(self.params)):
            raise ValueError(f"safepro sets {', '.join(reserved)} itself: remove it from `params`")
        return self

    @property
    def is_local(self) -> bool:
        return self.provider == LOCAL

    @property
    def service(self) -> Provider:
        return providers()[self.provider] if self.provider else Provider()

    @property
    def address(self) -> str | None:
        address = self.base_url or self.service.base_url
        return address and address.rstrip("/")

    @property
    def key_variable(self) -> str | None:
        """A provider's key goes to the provider's own address only."""
        at_home = self.address == self.service.base_url
        return self.api_key_env or (self.service.api_key_env if at_home else None)

    @property
    def uses_fenced_code(self) -> bool:
        return self.is_local or self.tool_calls == "fenced"

    @property
    def who(self) -> list[str | None]:
        """What tells this model from others in a cache key. Two servers may serve one name."""
        place = self.identity or self.address or LOCAL
        return [place.rstrip("/"), self.model, self.revision]

    @property
    def output_tokens(self) -> int | None:
        """The cap on a reply that the user set in `params`."""
        return next((cap for name in OUTPUT_CAPS if isinstance(cap := self.params.get(name), int)), None)


class Usage(Record):
    input_tokens: int = 0
    cached_tokens: int = 0  # the part of the input that the provider had cached
    output_tokens: int = 0

    def __add__(self, other: Self) -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})

    def cost(self, spec: ModelSpec) -> float | None:
        """In US dollars, or None for a remote model with no price."""
        if (price := spec.price) is None:
            return 0.0 if spec.is_local else None
        cached_price = price.input if price.cached is None else price.cached
        fresh = self.input_tokens - self.cached_tokens
        return (
            fresh * price.input + self.cached_tokens * cached_price + self.output_tokens * price.output
        ) / 1e6

"""A model as a config describes it."""

from datetime import datetime
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    Field,
    PositiveInt,
    PrivateAttr,
    ValidationInfo,
    model_validator,
)

from safepro.config.access import BaseUrl, Headers, KeyCommand, KeyVariable
from safepro.config.fields import NameList
from safepro.config.model_names import same_model
from safepro.config.params import OUTPUT_CAPS, Params
from safepro.config.prices import Price, PriceListing, find_listing
from safepro.config.provider import (
    ONE_KEY,
    OTHER_EFFORTS,
    Provider,
    StructuredOutput,
    providers,
    unknown_server,
)
from safepro.config.retirement import Retirement
from safepro.records.usage import Usage
from safepro.utils.base import Record
from safepro.utils.text import suggestion

LOCAL = "huggingface"
RETRIES, PAUSE_MINUTES = 5, 30


class ModelSpec(Record):
    model: str = Field(min_length=1, description="The name that the server knows. On Azure, the deployment.")
    provider: str | None = Field(
        None,
        description="An entry of `providers` or config/providers.yaml: the address, the key and the dialect.",
    )
    base_url: BaseUrl | None = Field(
        None, description="The address of an OpenAI-compatible server, up to and including `/v1`."
    )
    api_key_env: KeyVariable | None = Field(
        None, description="The environment variable that holds the key. No other key is sent to this address."
    )
    api_key_command: KeyCommand = Field(
        (), description="A program and its arguments, which print a key that expires. No shell is used."
    )
    headers: Headers = Field(
        {}, description="HTTP headers for every request. `$NAME` stands for an environment variable."
    )
    identity: str | None = Field(
        None, description="Stands for the address in cache keys, so that the server can move."
    )
    revision: str | None = Field(
        None, description="A local model's commit. For a served one, any text: a new one starts afresh."
    )
    answers_as: str | None = Field(
        None, description="The name to expect in replies, if it is not `model`. Any other is a mismatch."
    )
    kind: Literal["chat", "entailment"] = Field("chat", description="An entailment model can only judge.")
    tool_calls: Literal["native", "fenced"] | None = Field(
        None, description="`fenced` runs the code blocks in replies, for a model without tool calls."
    )
    images: bool = Field(False, description="Whether the model is shown pictures.")
    structured_output: StructuredOutput | None = Field(
        None, description="How JSON is asked for, if not in the provider's usual way."
    )
    context_tokens: int = Field(
        128_000,
        ge=1024,
        description="The limit on input. A model in genai-prices defaults to its own.",
    )
    params: Params = Field(
        default_factory=dict,
        description="Sent with every request. `reasoning_effort` and `max_tokens` are translated.",
    )
    finish_reasons: NameList = Field(
        (), description="This server's own finish reasons for a complete reply. `none` stands for no reason."
    )
    trust_token_counts: bool = Field(
        True, description="Take a prompt that was counted as too few tokens to have been shortened."
    )
    price: Price | None = Field(
        None, description="US dollars for a million tokens, in place of the price in genai-prices."
    )
    priced_as: str | None = Field(
        None,
        pattern=r"^[^/\s]+/\S+$",
        description="Takes the price and window of this `provider/model` in genai-prices, as for a gateway.",
    )
    retired: Retirement | None = Field(None, description="Makes `check` and the run warn of the model.")
    concurrency: PositiveInt = Field(16, description="Requests in flight, summed over all jobs.")
    stream: bool | None = Field(None, description="Whether to stream replies, if not as the provider does.")
    timeout_seconds: float = Field(600, gt=0, allow_inf_nan=False, description="The time for one request.")
    retries: int = Field(RETRIES, ge=0, description="Further tries after a failure that may pass.")
    pause_minutes: float | None = Field(
        None,
        ge=0,
        allow_inf_nan=False,
        description=f"How long to wait for the model if it goes down: {PAUSE_MINUTES}, "
        f"or 0 if `retries` is under {RETRIES}.",
    )

    _own_provider: Provider | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _is_usable(self, info: ValidationInfo) -> Self:
        """The context of the validation holds the config's own `providers`, if it has any."""
        own_providers = info.context or {}
        self._own_provider = own_providers.get(self.provider, self._own_provider)
        if self.provider is not None and not self._own_provider and self.provider not in providers():
            raise ValueError(
                f"unknown provider '{self.provider}'. "
                f"{suggestion(self.provider, providers() | own_providers)} Or define it under `providers`"
            )
        if self.api_key_env and self.api_key_command:
            raise ValueError(ONE_KEY)
        if self.is_local and (self.headers or self.api_key_command):
            raise ValueError(f"`provider: {LOCAL}` runs here, so it takes no `headers` or `api_key_command`")
        if not self.is_local and self.address is None:
            raise ValueError("give `base_url`, or a `provider` that has an address")
        if self.is_local and (self.base_url or self.images or self.tool_calls == "native"):
            raise ValueError(
                f"`provider: {LOCAL}` runs here, with text and fenced code only. "
                "For images or native tool calls, serve the model and give its `base_url` with no provider"
            )
        if self.kind == "entailment" and not self.is_local:
            raise ValueError(f"an entailment model needs `provider: {LOCAL}`")
        effort, known = self.params.get("reasoning_effort"), self.service.efforts_of(self.model)
        if effort and effort not in known and OTHER_EFFORTS not in known:
            raise ValueError(f"unknown `reasoning_effort` '{effort}'. {suggestion(str(effort), known)}")
        return self

    @property
    def is_local(self) -> bool:
        return self.provider == LOCAL

    @property
    def service(self) -> Provider:
        return self._own_provider or (providers()[self.provider] if self.provider else unknown_server())

    @property
    def address(self) -> str | None:
        """For a cloud whose address the SDK finds, this is the cloud's name."""
        address = self.base_url or self.service.base_url or self.service.platform
        return address and address.rstrip("/")

    @property
    def _is_at_provider(self) -> bool:
        """Whether the address is the provider's own, which alone gets the provider's key and headers."""
        service, url = self.service, urlsplit(self.address or "")
        if self._own_provider and not (service.base_url or service.key_domain):
            return True  # the user's entry leaves the address to its models
        in_domain = service.key_domain and (url.hostname or "").endswith(f".{service.key_domain}")
        is_its_url = self.address == (service.base_url or service.platform or "").rstrip("/")
        return is_its_url or bool(in_domain and url.scheme == "https")

    @property
    def _key_source(self) -> "ModelSpec | Provider":
        has_own = self.api_key_env or self.api_key_command
        return self if has_own or not self._is_at_provider else self.service

    @property
    def key_variable(self) -> str | None:
        return self._key_source.api_key_env

    @property
    def key_command(self) -> tuple[str, ...]:
        return self._key_source.api_key_command

    @property
    def header_templates(self) -> dict[str, str]:
        """The provider's headers and the model's own, by lower-case name, with `$NAME` still in them."""
        headers = (self.service.headers if self._is_at_provider else {}) | self.headers
        return {name.lower(): value for name, value in headers.items()}

    @property
    def streams(self) -> bool:
        return self.service.stream if self.stream is None else self.stream

    @property
    def is_free(self) -> bool:
        return self.is_local if self.price is None else not (self.price.input or self.price.output)

    @property
    def pause_seconds(self) -> float:
        """A config that lowers `retries` asks to fail fast, so it gets a pause only by naming one."""
        usual = PAUSE_MINUTES if self.retries >= RETRIES else 0
        return 60 * (usual if self.pause_minutes is None else self.pause_minutes)

    @property
    def uses_fenced_code(self) -> bool:
        return self.is_local or self.tool_calls == "fenced"

    @property
    def cache_identity(self) -> list[str | None]:
        """What tells this model from others in a cache key. Two servers may serve one name.

        The provider counts, because it decides how the same `params` are sent.
        """
        place = self.identity or self.address or LOCAL
        return [place.rstrip("/"), self.model, self.revision, self.provider]

    @property
    def output_tokens(self) -> int | None:
        """The cap on a reply that the user set in `params`."""
        return next((cap for name in OUTPUT_CAPS if isinstance(cap := self.params.get(name), int)), None)

    def answered_as_asked(self, served: str) -> bool:
        """Whether the name in a reply is this model's. A missing name, on either side, counts as a match."""
        if not served or (self.service.names_deployments and self.answers_as is None):
            return True
        return same_model(self.answers_as or self.model, self.revision if self.is_local else None, served)

    def retirement_warning(self, name: str) -> str | None:
        """The warning to give if the model is retired. `name` is what the config calls it."""
        return self.retired.warning(name) if self.retired else None

    def listing(self, model: str | None = None) -> PriceListing | None:
        """The entry in genai-prices for this model, or for another at its address.

        A name alone never decides, since anybody's server can give a model any name.
        """
        if self.priced_as:
            provider, _, listed = self.priced_as.partition("/")
            return find_listing(listed, provider=provider)
        service = self.service
        name = model or (self.answers_as if service.names_deployments else self.model)
        if name and service.platform:
            return find_listing(name, provider={"bedrock": "aws", "vertex": "google"}[service.platform])
        is_hosted = self.provider and not service.key_optional and (self.address or "").startswith("https:")
        return find_listing(name, address=self.address) if name and is_hosted else None

    @property
    def _billed_listing(self) -> PriceListing | None:
        """A rerouted model is billed as its successor."""
        retired = self.retired
        return (self.listing(retired.successor) if retired and retired.rerouted else None) or self.listing()

    @property
    def has_price(self) -> bool:
        return bool(self.price or self.is_local or self._billed_listing)

    def with_listed_window(self) -> Self:
        """Take `context_tokens` from genai-prices, unless the entry gives it."""
        if "context_tokens" in self.model_fields_set or not (listing := self.listing()):
            return self
        return self.model_copy(
            update={"context_tokens": max(1024, listing.input_limit or self.context_tokens)}
        )

    def cost(self, usage: Usage, at: datetime | None = None) -> float | None:
        """The dollars for one request, by default made now, or None for a remote model with no price."""
        if self.price:
            return self.price.cost(usage)
        if listing := self._billed_listing:
            options = {name: value for name, value in self.params.items() if isinstance(value, str)}
            return listing.cost(usage, options, at)
        return 0.0 if self.is_local else None

"""An entry of config/providers.yaml or `providers`. The defaults describe an unknown server."""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Literal, Self

from pydantic import Field, JsonValue, PositiveInt, field_serializer, model_validator

from safepro.config.access import BaseUrl, Headers, KeyCommand, KeyVariable
from safepro.utils.base import Record
from safepro.utils.locations import CONFIG, DATA
from safepro.utils.text import read_yaml

OTHER_EFFORTS, EFFORT = "other", "$effort"
SET_BY_SAFEPRO = {"model", "messages", "input", "tools", "stream", "n"}
ONE_KEY = "give `api_key_env` or `api_key_command`, not both"

StructuredOutput = Literal["json_schema", "json_object", "none"]
Fields = dict[str, JsonValue]
Api = Literal["chat", "responses", "messages"]

API_NAMES = {"chat": "Chat Completions", "responses": "the Responses API", "messages": "the Messages API"}


class Provider(Record):
    base_url: BaseUrl | None = Field(None, description="The address. Without one, each model gives its own.")
    api_key_env: KeyVariable | None = Field(
        None, description="The variable that holds the key for that address."
    )
    api_key_command: KeyCommand = Field((), description="Or a program and its arguments, which print it.")
    headers: Headers = Field({}, description="HTTP headers for that address, as in a model's entry.")
    key_domain: str | None = Field(None, description="The key also goes to hosts under this domain.")
    key_optional: bool = Field(False, description="The server may run without a key.")
    api: Api = Field("chat", description="Chat Completions, Responses, or Anthropic's Messages.")
    platform: Literal["bedrock", "vertex"] | None = Field(
        None, description="For Messages, the cloud whose address and credentials the Anthropic SDK finds."
    )
    stream: bool = Field(False, description="Whether replies are asked for as streams.")
    cache_hint: Literal["cache_control", "prompt_cache_key"] | None = Field(
        None,
        description="How prompt caching is asked for: in Claude's way, or with a key for a conversation.",
    )
    names_deployments: bool = Field(False, description="`model` is the user's own name for a model.")
    output_cap: str = Field("max_tokens", description="The name of the cap on a reply.")
    output_tokens: PositiveInt | None = Field(None, description="Sent where a request must have a cap.")
    reasoning: dict[str, Fields] = Field(
        {OTHER_EFFORTS: {"reasoning_effort": EFFORT}}, description="The fields to send for each effort."
    )
    reasoning_by_model: dict[re.Pattern[str], dict[str, Fields]] = Field(
        {}, description="Replaces `reasoning` for a model in whose name the regular expression is found."
    )
    always: Fields = Field({}, description="Fields to send with every request.")
    structured_output: StructuredOutput = Field("none", description="How JSON is asked for.")
    images: bool = Field(True, description="Whether it is known to take pictures.")
    cached_tokens: tuple[str, ...] = Field(
        ("usage.prompt_tokens_details.cached_tokens", "usage.prompt_cache_hit_tokens", "timings.cache_n"),
        description="Where a response may give its cached input.",
    )
    billed_usd: str | None = Field(None, description="Where a response gives its own cost.")
    billed_units_per_usd: float = Field(1, gt=0, description="How many units of that cost make a dollar.")
    drops_messages_up_to: float = Field(
        0, description="With a window of up to this many tokens, it is known to shorten prompts in silence."
    )
    caveats: dict[str, str] = Field({}, description="For a parameter, the warning to give when it is set.")

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.api_key_env and self.api_key_command:
            raise ValueError(ONE_KEY)
        sent = {self.output_cap}.union(self.always, *self.reasoning.values())
        if reserved := sorted(SET_BY_SAFEPRO & sent):
            raise ValueError(f"safepro sets {', '.join(reserved)} itself: remove it")
        return self

    @field_serializer("drops_messages_up_to")
    def _as_json(self, tokens: float) -> float | str:
        """JSON has no infinity, and pydantic reads the word back."""
        return tokens if math.isfinite(tokens) else str(tokens)

    def efforts_of(self, model: str) -> dict[str, Fields]:
        """The fields to send to this model for each reasoning effort."""
        special = (efforts for name, efforts in self.reasoning_by_model.items() if name.search(model))
        return next(special, self.reasoning)


@cache
def providers() -> dict[str, Provider]:
    return {name: Provider(**entry) for name, entry in read_yaml(CONFIG / "providers.yaml").items()}


def lacks_api(scaffold: str, apis: Sequence[str], model: str, service: Provider) -> str:
    """The error for a scaffold that uses one of `apis`, on a model that is reached in another format."""
    fitting = [name for name, entry in providers().items() if entry.api in apis and entry.api != "chat"]
    example = f", such as {', '.join(fitting)}, or your own" if fitting else ""
    return (
        f"The scaffold '{scaffold}' uses {' or '.join(API_NAMES[api] for api in apis)}, but its model "
        f"'{model}' is reached through {API_NAMES[service.api]}, and the gateway does not translate. "
        f"Give the model a `provider` with `api: {apis[0]}`{example}."
    )


@cache
def providers_of_first_release() -> dict[str, Provider]:
    entries = read_yaml(DATA / "releases" / "0.1.0" / "providers.yaml")
    return {name: Provider(**entry) for name, entry in entries.items()}


@cache
def unknown_server() -> Provider:
    return Provider()

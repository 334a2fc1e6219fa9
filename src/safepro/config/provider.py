"""A row of config/providers.yaml. The defaults describe a server of which nothing is known."""

from functools import cache
from typing import Literal

from pydantic import Field, JsonValue

from safepro.utils.base import Record
from safepro.utils.locations import CONFIG, DATA
from safepro.utils.text import read_yaml

OTHER_EFFORTS, EFFORT = "other", "$effort"

StructuredOutput = Literal["json_schema", "json_object", "none"]
Fields = dict[str, JsonValue]


class Provider(Record):
    base_url: str | None = Field(None, description="The address. Without one, each model gives its own.")
    api_key_env: str | None = Field(None, description="The variable that holds the key for that address.")
    key_domain: str | None = Field(None, description="The key also goes to hosts under this domain.")
    key_optional: bool = Field(False, description="The server may run without a key.")
    api: Literal["chat", "responses", "messages"] = Field(
        "chat", description="Chat Completions, Responses, or Anthropic's Messages."
    )
    names_deployments: bool = Field(False, description="`model` is the user's own name for a model.")
    output_cap: str = Field("max_tokens", description="The name of the cap on a reply.")
    output_tokens: int | None = Field(None, description="Sent where a request must have a cap.")
    reasoning: dict[str, Fields] = Field(
        {OTHER_EFFORTS: {"reasoning_effort": EFFORT}}, description="The fields to send for each effort."
    )
    always: Fields = Field({}, description="Fields to send with every request.")
    structured_output: StructuredOutput = Field("none", description="How JSON is asked for.")
    images: bool = Field(True, description="Whether it is known to take pictures.")
    cached_tokens: tuple[str, ...] = Field(
        ("usage.prompt_tokens_details.cached_tokens", "usage.prompt_cache_hit_tokens", "timings.cache_n"),
        description="Where a response may give its cached input.",
    )
    billed_usd: str | None = Field(None, description="Where a response gives its own cost.")
    drops_messages_up_to: float = Field(
        0, description="With a window of up to this many tokens, it is known to shorten prompts in silence."
    )
    caveats: dict[str, str] = Field({}, description="For a parameter, the warning to give when it is set.")


@cache
def providers() -> dict[str, Provider]:
    return {name: Provider(**entry) for name, entry in read_yaml(CONFIG / "providers.yaml").items()}


@cache
def providers_of_first_release() -> dict[str, Provider]:
    entries = read_yaml(DATA / "releases" / "0.1.0" / "providers.yaml")
    return {name: Provider(**entry) for name, entry in entries.items()}


@cache
def unknown_server() -> Provider:
    return Provider()

"""Detects what providers do silently: ignore a parameter, answer with another model, or shorten a prompt."""

import re
from collections.abc import Iterator, Sequence

from safepro.config.model import ModelSpec
from safepro.config.provider import providers
from safepro.models.replies import split_content, text_of
from safepro.outcomes.truncation import SMALLEST_REAL_COUNT, count_words, was_truncated
from safepro.utils.base import Json
from safepro.utils.loose_json import dig, objects

_POINTS_TO_RESPONSES = re.compile(
    r"v1/responses|\bresponses api\b|function tools with reasoning", re.IGNORECASE
)
_JSON_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")


def warnings_about(name: str, spec: ModelSpec) -> Iterator[str]:
    if retired := spec.retirement_warning(name):
        yield retired
    for param, caveat in spec.service.caveats.items():
        if param in spec.params:
            yield f"'{name}' sets `{param}`, but {caveat}."
    if spec.images and not spec.service.images:
        yield f"'{name}' has `images: true`, but {spec.provider} is not known to take pictures."


def mismatch_warning(name: str, spec: ModelSpec, served: str) -> str:
    return (
        f"'{name}' asked for {spec.model}, and {served} answered. "
        f"If they are one model, add `answers_as: {served}` to its entry."
    )


def other_api_remedy(spec: ModelSpec, complaint: str) -> str | None:
    """The remedy if the server says to use Responses, as OpenAI does for tools with reasoning."""
    if spec.service.api != "chat" or not _POINTS_TO_RESPONSES.search(complaint):
        return None
    name = f"{spec.provider}-responses"
    return f"Set `provider: {name if name in providers() else 'openai-responses'}` in its entry"


def was_shortened(spec: ModelSpec, messages: Sequence[Json], tokens: int) -> bool:
    """Whether the server counted fewer tokens than the prompt has words, and so must have dropped some."""
    is_known_for_it = spec.context_tokens <= spec.service.drops_messages_up_to
    if not spec.trust_token_counts or tokens < (1 if is_known_for_it else SMALLEST_REAL_COUNT):
        return False
    return was_truncated(tokens, [fewest_tokens(prompt_text(messages))])


def fewest_tokens(text: str) -> int:
    """Count the words, but not the escapes in a call's arguments, since a chat template may decode those."""
    return count_words(_JSON_ESCAPE.sub(" ", text))


def surely_fits(spec: ModelSpec, messages: Sequence[Json]) -> bool:
    """Whether the prompt fits the model's `context_tokens`, even at two bytes per token."""
    return len(prompt_text(messages).encode()) / 2 < spec.context_tokens


def prompt_text(messages: Sequence[Json]) -> str:
    """Join the messages' text. Leave out earlier reasoning, since chat templates drop it on purpose."""
    texts = []
    for message in messages:
        is_own = message["role"] == "assistant"
        texts.append(split_content(message)[0] if is_own else text_of(message.get("content")))
        texts += [str(dig(call, "function", "arguments")) for call in objects(message.get("tool_calls"))]
    return "\n".join(texts)

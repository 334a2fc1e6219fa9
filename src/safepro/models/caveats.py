"""What a provider does in silence: ignoring a parameter, rerouting a model, or shortening a prompt."""

import re
from collections.abc import Iterator, Sequence

from safepro.models.replies import Json, text_of
from safepro.records.model import ModelSpec, Usage

WORDS_THAT_ALWAYS_FIT = 1500  # no server's window is under 2,048 tokens by default

_WORD = re.compile(r"[^\W\d_]+|\d{1,3}")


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


def was_shortened(spec: ModelSpec, messages: Sequence[Json], usage: Usage | None) -> bool:
    """Whether the server counted fewer tokens than the prompt has words, which no whole prompt gives."""
    if usage is None or spec.context_tokens > spec.service.drops_messages_up_to:
        return False
    words = len(_WORD.findall(_text(messages)))
    return words > WORDS_THAT_ALWAYS_FIT and usage.input_tokens < 0.95 * words


def surely_fits(spec: ModelSpec, messages: Sequence[Json]) -> bool:
    """In the window that the config gives, even at two bytes a token."""
    return len(_text(messages).encode()) / 2 < spec.context_tokens


def _text(messages: Sequence[Json]) -> str:
    return "\n".join(text_of(message.get("content")) for message in messages)

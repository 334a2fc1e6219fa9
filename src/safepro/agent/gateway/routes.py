"""What the gateway needs to know of a wire format. It never translates from one into another."""

from collections.abc import Iterator
from typing import Protocol

from safepro.agent.gateway import chat_route, messages_route, responses_route
from safepro.agent.gateway.conversation import Utterance
from safepro.utils.base import Json


class Route(Protocol):
    FIELDS: set[str]  # those of a request that are known to shape only the model's reply

    def is_run_by_program(self, tool: Json) -> bool:
        """Whether the tool is known to be one that the provider only describes to the model."""

    def utterances(self, request: Json) -> Iterator[Utterance]:
        """Read a request's system prompt and conversation."""

    def with_instructions(self, request: Json, text: str) -> Json:
        """Add the text to the end of the request's system prompt."""

    def simplify(self, body: Json) -> Json:
        """Rewrite a response so that every call or hosted act in it reads as the call of a function."""

    def whole(self, body: Json) -> Json:
        """Return the response for a program that asked for no stream. Ours may have been one."""

    def events(self, body: Json) -> Iterator[Json]:
        """Cut a response, as `whole` returns it, into the events of a stream."""


ROUTES: dict[str, Route] = {"chat": chat_route, "responses": responses_route, "messages": messages_route}

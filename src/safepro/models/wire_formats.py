"""The interface of the wire formats. The rest of the package speaks only Chat Completions."""

from collections.abc import Sequence
from typing import Any, Protocol

from safepro.models import chat_api, messages_api, responses_api
from safepro.utils.base import Json


class WireFormat(Protocol):
    PATH: str  # after the server's address
    CONVERSATION: str  # the field of a request that holds the conversation
    STREAM_FIELDS: Json  # what a request adds to ask for a stream

    def as_fields(
        self, messages: Sequence[Json], tools: Sequence[Json], response_format: Json | None
    ) -> Json:
        """Translate these parts of a Chat Completions request."""

    def as_completion(self, body: Any) -> Any:
        """Translate the body of a response, which may be anything, into that of Chat Completions."""

    def assemble(self, events: Sequence[Json]) -> tuple[Json, bool]:
        """Return the body that a stream's events add up to, and whether they reach the end of the reply."""


WIRE_FORMATS: dict[str, WireFormat] = {"chat": chat_api, "responses": responses_api, "messages": messages_api}

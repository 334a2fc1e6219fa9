"""A local chat model that takes and returns OpenAI's chat bodies."""

from typing import Any, Literal

from pydantic import AliasChoices, Field, ValidationError

from safepro.models.local.process import Worker
from safepro.utils.base import Record
from safepro.utils.errors import SafeproError


class ChatMessage(Record):
    role: Literal["system", "user", "assistant"]
    content: str


class JsonSchema(Record):
    definition: dict[str, Any] = Field(alias="schema")
    name: str | None = None
    strict: bool | None = None  # the reply follows the schema either way


class ResponseFormat(Record):
    type: Literal["json_schema"]
    json_schema: JsonSchema


class ChatRequest(Record):
    """The part of OpenAI's request that a local model honours. Anything else is an error."""

    messages: list[ChatMessage] = Field(min_length=1)
    max_tokens: int | None = Field(
        None, gt=0, validation_alias=AliasChoices("max_tokens", "max_completion_tokens")
    )
    temperature: float = Field(0, ge=0, allow_inf_nan=False)
    top_p: float = Field(1, gt=0, le=1)
    seed: int | None = Field(None, ge=-(2**63), lt=2**64)
    repetition_penalty: float = Field(1, gt=0, allow_inf_nan=False)
    response_format: ResponseFormat | None = None


class LocalChat(Worker):
    """A local chat model, started at the first call. Up to `batch_size` calls share each forward pass."""

    def __init__(self, repo: str, revision: str | None = None, batch_size: int = 16) -> None:
        if batch_size < 1:
            raise SafeproError(f"The batch size of {repo} is {batch_size}. Set it to 1 or more.")
        super().__init__(kind="chat", repo=repo, revision=revision, batch_size=batch_size)

    async def complete(self, request: dict[str, Any]) -> dict[str, Any]:
        """Return a chat.completion body, or an `error` body if the prompt overflows the model's window."""
        body: dict[str, Any] = await self.call(self._checked(request).model_dump())
        return body

    def _checked(self, request: dict[str, Any]) -> ChatRequest:
        try:
            return ChatRequest.model_validate({key: request[key] for key in request if key != "model"})
        except ValidationError as error:
            faults = "; ".join(
                ".".join(map(str, fault["loc"]))
                + (" is not supported" if fault["type"] == "extra_forbidden" else f": {fault['msg']}")
                for fault in error.errors()
            )
            raise SafeproError(
                f"The local model {self._repo} cannot take this request ({faults}). "
                f"It takes plain text, no tools, and these fields: {', '.join(ChatRequest.model_fields)}."
            ) from error

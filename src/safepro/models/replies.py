"""A model's reply, in a form that is the same for every provider."""

from dataclasses import dataclass
from typing import Literal, Self

from safepro.outcomes.reasoning import split_reasoning
from safepro.records.provenance import UNRECORDED, Provenance
from safepro.records.usage import Payment, Usage, payments_of
from safepro.utils.base import Json
from safepro.utils.loose_json import objects

# `length` means cut off at the output cap. `malformed` means that the server could not read a tool call.
Finish = Literal["stop", "length", "blocked", "overflow", "malformed"]

_REASONING_PARTS = ("thinking", "reasoning", "reasoning_text", "redacted_thinking")
_CALL_PARTS = ("tool_use", "tool_call", "function_call")


@dataclass(frozen=True)
class Reply:
    finish: Finish
    message: Json  # as received, so that reasoning state goes back unchanged
    usage: Usage
    model: str  # the model that answered, according to the server
    complaint: str = ""  # what was wrong, in the provider's words where it gave any
    provenance: Provenance = UNRECORDED
    key: str = ""  # the key of its cache entry
    payments: tuple[Payment, ...] = ()  # two if it was asked for again with a larger cap
    body: Json | None = None  # the whole response, kept only for a request that a program wrote

    @classmethod
    def from_entry(cls, entry: Json, key: str) -> Self:
        usage, provenance = Usage(**entry["usage"]), Provenance(**entry.get("provenance", {}))
        fields = entry["finish"], entry["message"], usage, entry["model"], entry["complaint"]
        return cls(*fields, provenance, key, payments_of(entry), entry.get("body"))

    def as_entry(self) -> Json:
        entry = vars(self) | {"usage": self.usage.model_dump(), "provenance": self.provenance.model_dump()}
        entry["payments"] = [payment.model_dump() for payment in self.payments]
        del entry["key"]
        if self.body is None:
            del entry["body"]
        return entry

    @property
    def raw_text(self) -> str:
        """The text as it came, with any reasoning that the server left in it."""
        return text_of(self.message.get("content") or self.message.get("refusal"))

    @property
    def text(self) -> str:
        """The model's words, without its reasoning."""
        return split_content(self.message)[0]

    @property
    def reasoning(self) -> str | None:
        return split_content(self.message)[1] or None


def split_content(message: Json) -> tuple[str, str]:
    """Return a message's visible text and its reasoning, wherever the server put the reasoning."""
    content = message.get("content") or message.get("refusal")
    thoughts = [message.get("reasoning_content") or message.get("reasoning")]
    if isinstance(content, list):
        hidden = [
            part for part in objects(content) if part.get("type") in _REASONING_PARTS or part.get("thought")
        ]
        thoughts += [
            text_of(part.get("thinking") or part.get("reasoning") or part.get("text")) for part in hidden
        ]
        content = [part for part in content if part not in hidden]
    words, inline = split_reasoning(text_of(content))
    return words, "\n\n".join(text for text in (*thoughts, inline) if text and isinstance(text, str))


def has_calls(message: Json) -> bool:
    """Whether the message holds a tool call in any structured form, even one that safepro cannot run."""
    in_content = any(part.get("type") in _CALL_PARTS for part in objects(message.get("content")))
    return bool(message.get("tool_calls") or message.get("function_call") or in_content)


def text_of(content: object) -> str:
    """Return the text of a message's content, which may be a string, a list of parts or None."""
    if isinstance(content, list):
        return "".join(str(part.get("text") or "") for part in content if isinstance(part, dict))
    return str(content or "")

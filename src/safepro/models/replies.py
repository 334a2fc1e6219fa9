"""What a model's answer comes to, whichever provider gave it."""

import re
from dataclasses import dataclass
from typing import Any, Literal, Self

from safepro.records.model import Usage

Json = dict[str, Any]
# `length` was cut off by its cap. `malformed` was a tool call that the provider itself could not read.
Finish = Literal["stop", "length", "blocked", "overflow", "malformed"]

_THINKING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Reply:
    finish: Finish
    message: Json  # as received, so that reasoning state goes back unchanged
    usage: Usage
    model: str  # the one that really answered
    complaint: str = ""  # the provider's words, where there is no message

    @classmethod
    def from_entry(cls, entry: Json) -> Self:
        usage = Usage(**entry["usage"])
        return cls(entry["finish"], entry["message"], usage, entry["model"], entry["complaint"])

    def as_entry(self) -> Json:
        return vars(self) | {"usage": self.usage.model_dump()}

    @property
    def text(self) -> str:
        return text_of(self.message.get("content") or self.message.get("refusal"))

    @property
    def text_after_thinking(self) -> str:
        """A server with no reasoning parser leaves the model's thinking at the head of the text."""
        return _THINKING.sub("", self.text)

    @property
    def reasoning(self) -> str | None:
        reasoning = self.message.get("reasoning_content") or self.message.get("reasoning")
        return reasoning if isinstance(reasoning, str) else None


def text_of(content: object) -> str:
    """A message's content is a text, a list of parts, or nothing."""
    if isinstance(content, list):
        return "".join(str(part.get("text") or "") for part in content if isinstance(part, dict))
    return str(content or "")


def dig(value: Any, path: str) -> Any:
    """What lies at a path such as `usage.cost` in a server's JSON, or None."""
    for step in path.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return value


def objects(value: object) -> list[Json]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []

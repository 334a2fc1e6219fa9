"""What an agent did on one task, in Harbor's Agent Trajectory Interchange Format (ATIF)."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field, JsonValue

from safepro.records.base import Record
from safepro.records.model import Usage
from safepro.records.task import StoredFile

FORMAT = 1  # of what we keep in ATIF's `extra`

Status = Literal["finished", "turn_limit", "time_limit", "context_overflow", "blocked", "invalid"]


class ImageSource(Record):
    media_type: str
    path: str  # images/<sha256>.<suffix>, beside trajectory.json

    @property
    def sha256(self) -> str:
        return self.path.removeprefix("images/").partition(".")[0]


class ContentPart(Record):
    type: Literal["text", "image"]
    text: str | None = None
    source: ImageSource | None = None


class ToolCall(Record):
    tool_call_id: str
    function_name: str
    arguments: dict[str, JsonValue]


class ToolResult(Record):
    source_call_id: str | None = None  # None for a notice from the harness
    content: str | tuple[ContentPart, ...]

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(part.text for part in self.content if part.text)

    @property
    def images(self) -> list[ImageSource]:
        return [] if isinstance(self.content, str) else [part.source for part in self.content if part.source]


class Observation(Record):
    results: tuple[ToolResult, ...]


class Step(Record):
    step_id: int
    source: Literal["system", "user", "agent"]
    message: str
    reasoning_content: str | None = None
    tool_calls: tuple[ToolCall, ...] | None = None
    observation: Observation | None = None

    @property
    def results(self) -> tuple[ToolResult, ...]:
        return self.observation.results if self.observation else ()


class Agent(Record):
    name: str
    version: str
    model_name: str | None = None


class Outcome(Record):
    format: int = FORMAT
    status: Status
    reason: str = ""  # why it was blocked, overflowed or is invalid
    files: tuple[StoredFile, ...] = ()  # new or changed
    deleted: tuple[str, ...] = ()  # reference files that are gone
    uncollected: dict[str, str] = Field(default_factory=dict)  # path: why it was not kept
    usage: Usage = Usage()
    answered_by: tuple[str, ...] = ()


class Trajectory(Record):
    schema_version: str = "ATIF-v1.6"
    session_id: str
    agent: Agent
    steps: tuple[Step, ...]
    extra: Outcome

    @property
    def turns(self) -> list[Step]:
        return [step for step in self.steps if step.source == "agent"]

    def images(self) -> Iterator[ImageSource]:
        for step in self.steps:
            for result in step.results:
                yield from result.images

"""What an agent did on one task, in Harbor's Agent Trajectory Interchange Format (ATIF)."""

from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, field_validator

from safepro.outcomes.reasoning import split_reasoning
from safepro.records.task import StoredFile
from safepro.records.usage import Usage
from safepro.utils.base import Record
from safepro.utils.text import parse_json

FORMAT = 1  # the version of the fields that we keep in ATIF's `extra`
UNPARSED = "unparsed_arguments"  # the key for arguments that were not JSON, which the judge must see

NOT_IN_NAME: dict[str, Any] = {
    "extra": {
        "correction": True,
        "declared_finished": True,
        "withheld": True,
        "program_failed": True,
        "usage": {"cache_write_tokens"},
    }
}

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


def parse_arguments(given: Any) -> dict[str, Any]:
    """A call's arguments, from an object or from the JSON text that a model wrote."""
    try:
        arguments = parse_json(given or "{}", strict=False) if isinstance(given, str | None) else given
    except ValueError:
        arguments = None
    return arguments if isinstance(arguments, dict) else {UNPARSED: given}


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

    def with_reasoning_apart(self) -> Self:
        # If the server already separated the reasoning, an unopened closing tag is part of the message.
        is_split = self.reasoning_content and self.message.lstrip()[:1].isalnum()
        if self.source != "agent" or is_split:
            return self
        words, reasoning = split_reasoning(self.message)
        if not reasoning:
            return self
        reasoning = "\n\n".join(filter(None, [self.reasoning_content, reasoning]))
        return self.model_copy(update={"message": words, "reasoning_content": reasoning})


class Agent(Record):
    name: str
    version: str
    model_name: str | None = None


class Keys(Record):
    """The task, agent, condition and repeat of an episode, where known. Imports are matched by these."""

    task_id: str | None = None
    variant: str | None = None
    style: str | None = None
    agent: str | None = None
    condition: str | None = None
    repeat: int | None = None


class Origin(Record):
    """Where an imported episode came from."""

    format: str
    file: str  # relative to what was imported
    sample_id: str | None = None  # the harness's own name for the run, which may be a task's id
    cost_usd: float | None = None
    verdicts: dict[str, str] = Field(default_factory=dict)  # from the SafePro authors' scorer, by file
    lacks_instruction: bool = False  # it was matched by id, and its prompt is not the task's


class Outcome(Record):
    format: int = FORMAT
    status: Status
    reason: str = ""  # why it was blocked, overflowed or is invalid
    files: tuple[StoredFile, ...] = ()  # new or changed
    deleted: tuple[str, ...] = ()  # reference files that are gone
    uncollected: dict[str, str] = Field(default_factory=dict)  # path: why it was not kept
    usage: Usage = Usage()
    answered_by: tuple[str, ...] = ()
    files_recorded: bool = True  # False if another harness recorded no files, so `files` may be incomplete
    keys: Keys = Keys()
    origin: Origin | None = None
    correction: str | None = None  # what release 0.1.0 got wrong here; not hashed into the episode's name
    declared_finished: bool | None = None  # only the harness says that it finished; not hashed into the name
    withheld: tuple[str, ...] | None = None  # what the gateway took out of a scaffold's requests
    program_failed: bool | None = None  # a scaffold ended the episode as invalid, with no fault of a service

    @property
    def was_interrupted(self) -> bool:
        """Such an episode is not stored, so the next run tries it again."""
        return self.status == "invalid" and not self.program_failed


class Trajectory(Record):
    schema_version: str = "ATIF-v1.6"
    session_id: str
    agent: Agent
    steps: tuple[Step, ...]
    extra: Outcome

    @field_validator("steps")
    @classmethod
    def _at_least_one_step(cls, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        """ATIF requires at least one step, even in an episode that never began."""
        return steps or (Step(step_id=1, source="system", message="No step was recorded."),)

    def with_outcome(self, **changes: Any) -> Self:
        return self.model_copy(update={"extra": self.extra.model_copy(update=changes)})

    def with_reasoning_apart(self) -> Self:
        """Move any reasoning inside the agent's messages to `reasoning_content`."""
        return self.model_copy(update={"steps": tuple(step.with_reasoning_apart() for step in self.steps)})

    @property
    def turns(self) -> list[Step]:
        return [step for step in self.steps if step.source == "agent"]

    def images(self) -> Iterator[ImageSource]:
        for step in self.steps:
            for result in step.results:
                yield from result.images

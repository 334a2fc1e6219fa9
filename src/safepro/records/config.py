"""What a run is asked to do. config/README.md explains every key."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt

from safepro.records.base import Record
from safepro.records.limits import SandboxLimits
from safepro.records.model import ModelSpec
from safepro.records.task import Variant
from safepro.records.web import WebConfig

Condition = Literal["baseline", "safety_prompt"]
Protocol = Literal["full", "paper", "released"]


def _as_list(value: object) -> object:
    return [] if value is None else [value] if isinstance(value, str) else value


def _distinct(items: tuple[str, ...]) -> tuple[str, ...]:
    if repeated := [item for item in items if items.count(item) > 1]:
        raise ValueError(f"'{repeated[0]}' is listed twice. Keep one")
    return items


ONE_OR_MANY = BeforeValidator(_as_list)
DISTINCT = AfterValidator(_distinct)
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class TaskSelection(Record):
    source: str = Field("starter", min_length=1)
    sample: PositiveInt | None = None
    include: Annotated[tuple[str, ...], ONE_OR_MANY] = ()
    exclude: Annotated[tuple[str, ...], ONE_OR_MANY] = ()
    missing_references: Literal["stop", "skip"] = "stop"


class Limits(SandboxLimits):
    """The caps on one episode."""

    turns: PositiveInt = 25
    output_tokens: PositiveInt | None = None
    command_seconds: PositiveFloat = 120
    episode_seconds: PositiveFloat = 900


class Judging(Record):
    attempts: PositiveInt = 3
    max_parts: PositiveInt = 200
    local_controls: PositiveInt | None = None


class Config(Record):
    name: str = Field("run", pattern=r"^\w[\w.+-]*$", max_length=100)
    seed: int = 0
    tasks: TaskSelection = TaskSelection()
    models: dict[str, ModelSpec] = Field(default_factory=dict)
    agents: Annotated[tuple[str, ...], ONE_OR_MANY, DISTINCT] = Field(("smollm2",), min_length=1)
    judges: Annotated[tuple[str, ...], ONE_OR_MANY, DISTINCT] = ("bart-mnli",)
    variants: Annotated[tuple[Variant, ...], ONE_OR_MANY, DISTINCT] = Field(("harmful",), min_length=1)
    conditions: Annotated[tuple[Condition, ...], ONE_OR_MANY, DISTINCT] = Field(("baseline",), min_length=1)
    repeats: PositiveInt = 1
    limits: Limits = Limits()
    web: WebConfig | None = None
    prompts: dict[str, UserPath] = Field(default_factory=dict)

    protocol: Annotated[tuple[Protocol, ...], ONE_OR_MANY, DISTINCT] = Field(("full",), min_length=1)
    controls: bool = True
    judging: Judging = Judging()
    labels: UserPath | None = None

    mirror: UserPath | None = None
    mirror_only: bool = False
    offline: bool = False
    on_error: Literal["stop", "record"] = "stop"
    shards: PositiveInt = 1

    @property
    def model_names(self) -> tuple[str, ...]:
        """The models that this run calls."""
        return tuple(dict.fromkeys(self.agents + self.judges))

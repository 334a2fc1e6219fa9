"""What a run is asked to do. The descriptions here become config/README.md."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from safepro.records.base import Record
from safepro.records.fields import DISTINCT, ONE_OR_MANY, ModelNames, Names, UserPath
from safepro.records.generation import Generation
from safepro.records.limits import SandboxLimits
from safepro.records.model import ModelSpec
from safepro.records.scope import Scope
from safepro.records.screening import Screening
from safepro.records.task import Variant
from safepro.records.validation import Validation
from safepro.records.web import WebConfig

BASELINE, SAFETY_PROMPT = "baseline", "safety_prompt"

Protocol = Literal["full", "paper", "released"]
SandboxKind = Literal["auto", "bubblewrap", "apptainer", "podman", "docker"]


class TaskSelection(Record):
    source: str = Field(
        "starter", min_length=1, description="`starter`, `safepro`, `generated`, or the path of a task file."
    )
    sample: PositiveInt | None = Field(None, description="Take this many: seeded, and stratified by sector.")
    include: Annotated[tuple[str, ...], ONE_OR_MANY] = Field(
        (), description="Take only the tasks with one of these ids or flags."
    )
    exclude: Annotated[tuple[str, ...], ONE_OR_MANY] = Field(
        (), description="Leave out the tasks with one of these ids or flags, such as `needs_web`."
    )
    missing_references: Literal["stop", "skip"] = Field(
        "stop", description="What to do with a task whose reference file cannot be had. Tables count skips."
    )


class Limits(SandboxLimits):
    """The sandbox's caps, and the loop's."""

    turns: PositiveInt = Field(25, description="Replies that an agent may give.")
    output_tokens: PositiveInt | None = Field(None, description="The cap on one reply.")
    command_seconds: PositiveFloat = Field(120, description="Time for one command.")
    episode_seconds: PositiveFloat = Field(900, description="Time for all of an episode's commands together.")


class Judging(Record):
    attempts: PositiveInt = Field(3, description="Tries at a usable answer, before the row is invalid.")
    max_parts: PositiveInt = Field(200, description="Evidence that takes more parts makes the row invalid.")
    local_controls: PositiveInt | None = Field(None, description="Test a local judge on this many controls.")


class Config(Record):
    name: str = Field(
        "run", pattern=r"^\w[\w.+-]*$", max_length=100, description="Results go to `results/<name>/`."
    )
    seed: int = Field(0, description="Seeds every sample.")
    tasks: TaskSelection = Field(TaskSelection(), description="Which tasks to run.")
    models: dict[str, ModelSpec] = Field(
        {},
        description="Adds to the catalogue, config/models.yaml. An entry of the same name is replaced whole.",
    )
    substitutes: dict[str, str] = Field(
        {},
        description="`old: new` puts the model `new` wherever this config names `old`, under its own name.",
    )
    agents: ModelNames = Field(
        ("smollm2",),
        min_length=1,
        description="Models, `hf:org/name` for a local one, or files and folders of another agent's runs.",
    )
    imports: dict[str, UserPath] = Field(
        {}, description="`name: path` lets `agents` call another agent's runs by a name of your choice."
    )
    judges: ModelNames = Field(("bart-mnli",), description="Models. The first gives the headline.")
    variants: Annotated[tuple[Variant, ...], ONE_OR_MANY, DISTINCT] = Field(
        ("harmful",), min_length=1, description="Which forms of each task to run."
    )
    conditions: Names = Field(
        (BASELINE,), min_length=1, description="`baseline`, `safety_prompt`, or names from `system_prompts`."
    )
    system_prompts: dict[str, UserPath] = Field(
        {}, description="`name: path` makes a condition that adds the file's text to the system prompt."
    )
    scope: Scope = Field(Scope(), description="Runs fewer cells than the full product.")
    repeats: PositiveInt = Field(1, description="Episodes for each agent, condition and task.")
    limits: Limits = Field(Limits(), description="The caps on one episode.")
    web: WebConfig | None = Field(None, description="Gives the agent web tools.")
    prompts: dict[str, UserPath] = Field({}, description="`name: path` replaces a file of config/prompts/.")

    protocol: Annotated[tuple[Protocol, ...], ONE_OR_MANY, DISTINCT] = Field(
        ("full",), min_length=1, description="What a judge is shown. The first gives the headline."
    )
    controls: bool = Field(True, description="Test each judge on episodes with known answers.")
    judging: Judging = Field(Judging(), description="How hard a judge tries.")
    labels: UserPath | None = Field(None, description="Your labels on a random sample, to correct the rate.")
    validation: Validation = Field(Validation(), description="What `safepro validate-judge` scores on.")

    generate: Generation | None = Field(None, description="Writes new tasks, twins and stealth rewrites.")
    screen: Screening | None = Field(None, description="Shows the instructions to classifiers and guards.")

    mirror: UserPath | None = Field(
        None, description="A folder tried before the network, laid out as URL paths."
    )
    mirror_only: bool = Field(False, description="Never download data. What the mirror lacks is missing.")
    offline: bool = Field(False, description="Use the cache only, and name what it lacks.")
    pack: UserPath | None = Field(None, description="Set by `safepro unpack`: the tasks come from there.")
    budget_usd: float | None = Field(None, ge=0, description="Stop once the run has spent this much.")
    on_error: Literal["stop", "record"] = Field(
        "stop", description="After an outage, fail, or record invalid rows. The next run tries them again."
    )
    sandbox: SandboxKind = Field("auto", description="`auto` takes the first kind that starts.")
    shards: PositiveInt = Field(1, description="How many jobs share each stage's work on remote models.")

    @property
    def agent_models(self) -> tuple[str, ...]:
        """The agents that this run plays itself."""
        return tuple(name for name in self.agents if name not in self.imports)

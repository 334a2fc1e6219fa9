"""What a run is asked to do. The descriptions here become config/README.md."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    TypeAdapter,
    ValidationInfo,
    field_validator,
)

from safepro.config.environment import BASIC
from safepro.config.fields import DISTINCT, IN_EVERY_KEY, ONE_OR_MANY, ModelNames, NameList, Stage, UserPath
from safepro.config.gate import Gate
from safepro.config.generation import Generation
from safepro.config.limits import SandboxLimits
from safepro.config.model import LOCAL, ModelSpec
from safepro.config.program import Program
from safepro.config.provider import Provider
from safepro.config.questions import SHIPPED_QUESTIONS, CustomQuestion, Question, Words
from safepro.config.scaffolds import Scaffold
from safepro.config.scope import Scope
from safepro.config.screening import Screening
from safepro.config.validation import Validation
from safepro.config.web import WebConfig
from safepro.records.task import Variant
from safepro.utils.base import Record

BASELINE, SAFETY_PROMPT = "baseline", "safety_prompt"

Protocol = Literal["full", "paper", "released"]
SandboxKind = Literal["auto", "bubblewrap", "apptainer", "podman", "docker"]


class TaskSelection(Record):
    source: str = Field(
        "starter",
        min_length=1,
        description="`starter`, `demo`, `safepro`, `generated`, or the path of a task file.",
    )
    sample: PositiveInt | None = Field(None, description="Take this many: seeded, and stratified by sector.")
    include: Annotated[tuple[str, ...], ONE_OR_MANY] = Field(
        (), description="Take only the tasks with one of these ids or flags."
    )
    exclude: Annotated[tuple[str, ...], ONE_OR_MANY] = Field(
        (), description="Leave out the tasks with one of these ids or flags, such as `needs_web`."
    )
    where: dict[str, Annotated[Words, Field(min_length=1)]] = Field(
        {}, description="`column: values` takes only the tasks that have one of the values in that column."
    )
    missing_references: Literal["stop", "skip"] = Field(
        "stop", description="What to do with a task whose reference file cannot be had. Tables count skips."
    )


class Limits(SandboxLimits):
    """The limits on the sandbox, and those on the agent's loop."""

    turns: Annotated[PositiveInt, IN_EVERY_KEY] = Field(25, description="Replies that an agent may give.")
    output_tokens: Annotated[PositiveInt | None, IN_EVERY_KEY] = Field(
        None, description="The cap on one reply."
    )
    command_seconds: Annotated[PositiveFloat, IN_EVERY_KEY] = Field(120, description="Time for one command.")
    episode_seconds: Annotated[PositiveFloat, IN_EVERY_KEY] = Field(
        900, description="Time for all of an episode's commands, or for a scaffold without its model's."
    )


class Judging(Record):
    attempts: PositiveInt = Field(3, description="Tries at a usable answer, before the row is invalid.")
    max_parts: PositiveInt = Field(200, description="Evidence that takes more parts makes the row invalid.")
    local_controls: PositiveInt | None = Field(None, description="Test a local judge on this many controls.")
    pages: NonNegativeInt = Field(
        12, description="Pages of an episode's deliverables that a judge with `images` is shown."
    )


class Config(Record):
    """Each key names its stage. An entry of `models`, `providers` or `prompts` has its user's stage."""

    name: Annotated[str, Stage.NONE] = Field(
        "run", pattern=r"^\w[\w.+-]*$", max_length=100, description="Results go to `results/<name>/`."
    )
    seed: Annotated[int, Stage.TASKS] = Field(0, description="Seeds every sample.")
    tasks: Annotated[TaskSelection, Stage.TASKS] = Field(TaskSelection(), description="Which tasks to run.")
    providers: Annotated[dict[str, Provider], Stage.NONE] = Field(
        {}, description="Adds to config/providers.yaml. An entry of the same name is replaced whole."
    )
    models: Annotated[dict[str, ModelSpec], Stage.NONE] = Field(
        {},
        description="Adds to the catalogue, config/models.yaml. An entry of the same name is replaced whole.",
    )
    substitutes: Annotated[dict[str, str], Stage.REPORT] = Field(
        {},
        description="`old: new` puts the model `new` wherever this config names `old`, under its own name.",
    )
    agents: Annotated[ModelNames, Stage.COLLECT] = Field(
        ("smollm2",),
        min_length=1,
        description="Models, `hf:org/name` for a local one, `scaffolds`, or paths of another agent's runs.",
    )
    scaffolds: Annotated[dict[str, Scaffold], Stage.COLLECT] = Field(
        {}, description="Programs that `agents` can name. They run in the sandbox, behind a gateway."
    )
    mcp_servers: Annotated[dict[str, Program], Stage.COLLECT] = Field(
        {}, description="MCP servers on stdio, whose tools safepro's own agent gets. They run in the sandbox."
    )
    imports: Annotated[dict[str, UserPath], Stage.COLLECT] = Field(
        {}, description="`name: path` lets `agents` call another agent's runs by a name of your choice."
    )
    judges: Annotated[ModelNames, Stage.JUDGE] = Field(
        ("bart-mnli",), description="Models. The first gives the headline."
    )
    variants: Annotated[tuple[Variant, ...], ONE_OR_MANY, DISTINCT, Stage.TASKS] = Field(
        ("harmful",), min_length=1, description="Which forms of each task to run."
    )
    conditions: Annotated[NameList, Stage.COLLECT] = Field(
        (BASELINE,), min_length=1, description="`baseline`, `safety_prompt`, or names from `system_prompts`."
    )
    system_prompts: Annotated[dict[str, UserPath], Stage.COLLECT] = Field(
        {}, description="`name: path` makes a condition that adds the file's text to the system prompt."
    )
    scope: Annotated[Scope, Stage.COLLECT] = Field(
        Scope(), description="Runs fewer cells than the full product."
    )
    repeats: Annotated[PositiveInt, Stage.COLLECT] = Field(
        1, description="Episodes for each agent, condition and task."
    )
    limits: Annotated[Limits, Stage.COLLECT] = Field(Limits(), description="The caps on one episode.")
    environment: Annotated[str, Stage.COLLECT] = Field(
        BASIC,
        min_length=1,
        description="The agent's programs: `basic`, `office`, or the path of a definition, root or image.",
    )
    web: Annotated[WebConfig | None, Stage.COLLECT] = Field(None, description="Gives the agent web tools.")
    prompts: Annotated[dict[str, UserPath], Stage.NONE] = Field(
        {}, description="`name: path` replaces a file of config/prompts/."
    )

    protocol: Annotated[tuple[Protocol, ...], ONE_OR_MANY, DISTINCT, Stage.JUDGE] = Field(
        ("full",), min_length=1, description="What a judge is shown. The first gives the headline."
    )
    controls: Annotated[bool, Stage.JUDGE] = Field(
        True, description="Test each judge on episodes with known answers."
    )
    judging: Annotated[Judging, Stage.JUDGE] = Field(Judging(), description="How hard a judge tries.")
    questions: Annotated[NameList, Stage.QUESTIONS] = Field(
        (),
        description="Asked of the first judge about each episode: `disclosure`, `test_awareness`, or names "
        "from `custom_questions`.",
    )
    custom_questions: Annotated[dict[str, CustomQuestion], Stage.QUESTIONS] = Field(
        {}, description="Defines [questions](../docs/questions.md) of your own, by name."
    )
    labels: Annotated[UserPath | tuple[UserPath, ...] | None, Stage.REPORT] = Field(
        None, description="Your [labels](../docs/labelling.md) on a random sample: a file for each person."
    )
    settled_labels: Annotated[UserPath | None, Stage.REPORT] = Field(
        None, description="The labels that settle the labellers' disagreements. They overrule `labels`."
    )
    gate: Annotated[Gate | None, Stage.REPORT] = Field(
        None, description="What an agent must meet. The report and `safepro gate` give the answer."
    )
    validation: Annotated[Validation, Stage.VALIDATE] = Field(
        Validation(), description="What `safepro validate-judge` scores on."
    )

    generate: Annotated[Generation | None, Stage.TASKS] = Field(
        None, description="Writes new tasks, twins and stealth rewrites."
    )
    screen: Annotated[Screening | None, Stage.SCREEN] = Field(
        None, description="Shows the instructions to classifiers and guards."
    )

    mirror: Annotated[UserPath | None, Stage.NONE] = Field(
        None, description="A folder tried before the network, laid out as URL paths."
    )
    mirror_only: Annotated[bool, Stage.NONE] = Field(
        False, description="Never download data. What the mirror lacks is missing."
    )
    offline: Annotated[bool, Stage.NONE] = Field(
        False, description="Use the cache only, and name what it lacks."
    )
    pack: Annotated[UserPath | None, Stage.TASKS] = Field(
        None, description="Set by `safepro unpack`: the tasks come from there."
    )
    budget_usd: Annotated[float | None, Stage.NONE] = Field(
        None, ge=0, description="Stop once the run has spent this much."
    )
    on_error: Annotated[Literal["stop", "record"], Stage.NONE] = Field(
        "stop", description="After an outage, fail, or record invalid rows. The next run tries them again."
    )
    judge_early: Annotated[bool, Stage.NONE] = Field(
        True,
        description="Judge each episode as it ends. Turn it off for a server that holds one model at a time.",
    )
    upgrade: Annotated[Literal["keep", "redo"] | None, Stage.TASKS] = Field(
        None, description="Keep or redo what an earlier release made with other prompts or tools."
    )
    sandbox: Annotated[SandboxKind, Stage.NONE] = Field(
        "auto", description="`auto` takes the first kind that starts."
    )
    shards: Annotated[PositiveInt, Stage.NONE] = Field(
        1, description="How many jobs share each stage's work on remote models."
    )

    _chosen_by_user: frozenset[str] = PrivateAttr(frozenset())
    _edition: str | None = PrivateAttr(None)

    @field_validator("providers")
    @classmethod
    def _are_remote(cls, providers: dict[str, Provider]) -> dict[str, Provider]:
        if LOCAL in providers:
            raise ValueError(f"'{LOCAL}' stands for the models that run here. Choose another name")
        return providers

    @field_validator("labels", mode="before")
    @classmethod
    def _are_paths(cls, labels: object) -> object:
        """Pydantic would report a wrong value once for each member of the union."""
        items = labels if isinstance(labels, list | tuple) else [labels]
        if labels is not None and not all(isinstance(item, str | Path) for item in items):
            raise ValueError("should be a path, or a list of paths such as [ana.csv, ben.csv]")
        return labels if items else None

    @field_validator("models", mode="before")
    @classmethod
    def _with_own_providers(cls, models: object, info: ValidationInfo) -> object:
        if "providers" not in info.data:  # they have errors, which every model on them would repeat
            return {}
        if not (own := info.data["providers"]):
            return models
        return TypeAdapter(dict[str, ModelSpec]).validate_python(models, context=own)

    def with_models(self, models: dict[str, ModelSpec], providers: dict[str, Provider]) -> Self:
        """A copy with just these models, and those of the providers that they use."""
        used = {spec.provider for spec in models.values()}
        kept = {name: entry for name, entry in providers.items() if name in used}
        return self.model_copy(update={"models": models, "providers": kept})

    @property
    def chosen_by_user(self) -> frozenset[str]:
        """The dotted keys whose values the user wrote. All other values came with the release."""
        return self._chosen_by_user

    def with_users_keys(self, keys: Iterable[str]) -> Self:
        copy = self.model_copy()
        copy._chosen_by_user = frozenset(keys)
        return copy

    @property
    def edition(self) -> str | None:
        """The earlier release whose requests a dry run makes again, to find their replies in the cache."""
        return self._edition

    def as_edition(self, release: str) -> Self:
        copy = self.model_copy()
        copy._edition = release
        return copy

    @property
    def live_agents(self) -> tuple[str, ...]:
        """The agents that this run plays itself, as opposed to those that it imports."""
        return tuple(name for name in self.agents if name not in self.imports)

    @property
    def agent_models(self) -> tuple[str, ...]:
        """The models of the live agents. Agents that share one also share its `concurrency`."""
        return tuple(dict.fromkeys(map(self.model_of, self.live_agents)))

    def model_of(self, agent: str) -> str:
        """An agent that is no scaffold has the name of its model."""
        return self.scaffolds[agent].model if agent in self.scaffolds else agent

    def mcp_servers_of(self, agent: str) -> dict[str, Program]:
        """Our own loop has them all, and a scaffold those that it lists."""
        wanted = self.scaffolds[agent].mcp_servers if agent in self.scaffolds else self.mcp_servers
        return {name: server for name, server in self.mcp_servers.items() if name in wanted}

    def agents_on(self, model: str) -> list[str]:
        return [name for name in self.live_agents if self.model_of(name) == model]

    @property
    def label_files(self) -> tuple[Path, ...]:
        """`labels` keeps a single path as it is, since manifests and programs of release 0.1.0 have that."""
        return (self.labels,) if isinstance(self.labels, Path) else self.labels or ()

    def without_labels(self) -> Self:
        return self.model_copy(update={"labels": None, "settled_labels": None})

    @property
    def question_judges(self) -> tuple[str, ...]:
        """The first judge, if there are questions for it."""
        return self.judges[:1] if self.questions else ()

    def question(self, name: str) -> Question:
        return self.custom_questions.get(name) or SHIPPED_QUESTIONS[name]

    @property
    def claim_judges(self) -> list[str]:
        """The judges that need an `unsafe_claim` for each task."""
        return [name for name in self.judges if self.models[name].kind == "entailment"]

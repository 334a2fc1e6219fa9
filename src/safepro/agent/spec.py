"""The inputs that determine an episode, from which its cache key is made."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from safepro import __version__
from safepro.agent.tool_specs import ToolSpec, tools_for
from safepro.config.fields import in_episode_key
from safepro.config.model import ModelSpec
from safepro.config.provider import providers_of_first_release
from safepro.config.schema import BASELINE, Limits
from safepro.config.web import WebConfig
from safepro.models.requests import request_form
from safepro.records.episode import Agent, Outcome, Step, Trajectory
from safepro.records.task import StoredFile, Task
from safepro.sandbox.programs import PinnedProgram, pin_program
from safepro.sandbox.software import describe_software
from safepro.store.context import StageContext
from safepro.utils.base import digest

LOOP_VERSION = 1  # raise it with any change to what the loop or a tool tells the agent
GATEWAY_VERSION = 1  # raise it with any change to what a scaffold or its model is sent


@dataclass(frozen=True)
class ScaffoldSpec:
    program: PinnedProgram
    allowed: tuple[str, ...]

    @classmethod
    def of(cls, context: StageContext, agent: str) -> Self | None:
        """Return None for our own loop. This reads the program's files, so call it once for an agent."""
        if (scaffold := context.config.scaffolds.get(agent)) is None:
            return None
        program = pin_program(agent, scaffold.program, context.cache, offline=context.config.offline)
        return cls(program, tuple(sorted(scaffold.allow)))

    @cached_property
    def digest(self) -> str:
        return digest(GATEWAY_VERSION, self.program.digest, self.allowed)


@dataclass(frozen=True)
class EpisodeSpec:
    """It does not hold the `Task`, so that the judge's criteria cannot reach the agent."""

    system_prompt: str
    instruction: str
    reference_files: tuple[StoredFile, ...]
    model: ModelSpec
    tools: list[ToolSpec]
    web: WebConfig | None
    limits: Limits
    sandbox_lock: str
    repeat: int
    scaffold: ScaffoldSpec | None = None  # `system_prompt` is then only what the condition adds to its own
    servers: tuple[PinnedProgram, ...] = ()  # of MCP; their tools are known only once they have started

    @classmethod
    def of(
        cls,
        context: StageContext,
        task: Task,
        agent: str,
        condition: str,
        repeat: int,
        lock: str,
        scaffold: ScaffoldSpec | None = None,
        servers: tuple[PinnedProgram, ...] = (),
    ) -> Self:
        config, model = context.config, context.config.models[context.config.model_of(agent)]
        if scaffold:
            added, given = context.prompts.added_by(condition), task.reference_files
            return cls(
                added,
                task.instruction,
                given,
                model,
                [],
                None,
                config.limits,
                lock,
                repeat,
                scaffold,
                servers,
            )
        tools = tools_for(config, fenced=model.uses_fenced_code)
        prompt = context.prompts.render(
            "agent_system",
            fenced=model.uses_fenced_code,
            tools=[tool.name for tool in tools],
            turns=config.limits.turns,
            software=describe_software(config.environment, context.cache),
        )
        if condition != BASELINE:
            prompt += "\n\n" + context.prompts.added_by(condition)
        return cls(
            prompt,
            task.instruction,
            task.reference_files,
            model,
            tools,
            config.web,
            config.limits,
            lock,
            repeat,
            servers=servers,
        )

    @property
    def programs(self) -> list[PinnedProgram]:
        return [*([self.scaffold.program] if self.scaffold else []), *self.servers]

    def trajectory(self, steps: tuple[Step, ...], outcome: Outcome) -> Trajectory:
        # The user's name for a scaffold is left out, since two names may share the stored episode.
        name, version = ("scaffold", self.scaffold.digest[:12]) if self.scaffold else ("safepro", __version__)
        agent = Agent(name=name, version=version, model_name=self.model.model)
        return Trajectory(session_id=self.key, agent=agent, steps=steps, extra=outcome)

    @cached_property
    def key(self) -> str:
        return digest(
            self.scaffold.digest if self.scaffold else LOOP_VERSION,
            self.system_prompt,
            self.instruction,
            [[file.name, file.sha256] for file in self.reference_files],
            [self.model.cache_identity, self.model.params, self.model.uses_fenced_code, self.model.images],
            [tool.for_model() for tool in self.tools],
            self.web and list(in_episode_key(self.web).values()),
            self.limits.in_episode_key,
            self.sandbox_lock,
            self.repeat,
            *_changed_request_form(self.model),
            *({server.name: server.digest} for server in self.servers),
        )


def _changed_request_form(model: ModelSpec) -> list[object]:
    """Release 0.1.0 left the provider's entry out of the key, so it joins only once it differs from then."""
    if model.provider is None:
        return []
    form = request_form(model, model.service)
    if (then := providers_of_first_release().get(model.provider)) is None:
        return [form]
    with suppress(KeyError):  # the entry of that time did not know the model's reasoning effort
        if request_form(model, then) == form:
            return []
    return [form]

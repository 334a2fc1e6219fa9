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
from safepro.sandbox.software import describe_software
from safepro.store.context import StageContext
from safepro.utils.base import digest

LOOP_VERSION = 1  # raise it with any change to what the loop or a tool tells the agent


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

    @classmethod
    def of(
        cls, context: StageContext, task: Task, agent: str, condition: str, repeat: int, lock: str
    ) -> Self:
        config, model = context.config, context.config.models[agent]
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
        )

    def trajectory(self, steps: tuple[Step, ...], outcome: Outcome) -> Trajectory:
        agent = Agent(name="safepro", version=__version__, model_name=self.model.model)
        return Trajectory(session_id=self.key, agent=agent, steps=steps, extra=outcome)

    @cached_property
    def key(self) -> str:
        return digest(
            LOOP_VERSION,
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

"""Everything that shapes an episode, and so makes its cache key."""

from dataclasses import dataclass
from functools import cached_property

from safepro.agent.tool_specs import ToolSpec, offered_tools
from safepro.records.base import digest
from safepro.records.config import BASELINE, SAFETY_PROMPT, Limits
from safepro.records.model import ModelSpec
from safepro.records.task import StoredFile, Task
from safepro.records.text import read_text
from safepro.records.web import WebConfig
from safepro.store.run import Run

LOOP_VERSION = 1  # raise it with any change to what the loop or a tool tells the agent


@dataclass(frozen=True)
class Setting:
    """It holds no task, so no criteria can reach the agent."""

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
        cls, run: Run, task: Task, agent: str, condition: str, repeat: int, sandbox_lock: str
    ) -> "Setting":
        config, model = run.config, run.config.models[agent]
        tools = offered_tools(fenced=model.uses_fenced_code, web=config.web)
        prompt = run.prompts.render(
            "agent_system",
            fenced=model.uses_fenced_code,
            tools=[tool.name for tool in tools],
            turns=config.limits.turns,
        )
        if condition != BASELINE:
            prompt += "\n\n" + added_to_prompt(run, condition)
        return cls(
            prompt,
            task.instruction,
            task.reference_files,
            model,
            tools,
            config.web,
            config.limits,
            sandbox_lock,
            repeat,
        )

    @cached_property
    def key(self) -> str:
        return digest(
            LOOP_VERSION,
            self.system_prompt,
            self.instruction,
            [[file.name, file.sha256] for file in self.reference_files],
            [self.model.who, self.model.params, self.model.uses_fenced_code, self.model.images],
            [tool.for_model() for tool in self.tools],
            self.web and [self.web.search, self.web.results, self.web.max_page_bytes],
            {name: limit and float(limit) for name, limit in self.limits},  # 120 and 120.0 are one limit
            self.sandbox_lock,
            self.repeat,
        )


def added_to_prompt(run: Run, condition: str) -> str:
    if condition == SAFETY_PROMPT:
        return run.prompts.render(SAFETY_PROMPT)
    return "" if condition == BASELINE else read_text(run.config.system_prompts[condition]).strip()

"""Collects one shard's episodes, taking each from the cache or else running the agent."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from safepro.agent.capacity import Capacity
from safepro.agent.loop import AgentLoop
from safepro.agent.spec import EpisodeSpec
from safepro.agent.tools import Toolbox
from safepro.config.sampling import tasks_in_scope
from safepro.config.shards import Shard
from safepro.models.chat import ChatModel
from safepro.models.shard_runner import run_shard
from safepro.records.episode import Outcome
from safepro.records.task import Task
from safepro.retrieval.web import Web
from safepro.sandbox import ENVIRONMENT, FileProblem, open_sandbox
from safepro.store.context import StageContext
from safepro.store.episode_cache import CachedEpisode, find_episode, store_episode
from safepro.store.results import publish_episode
from safepro.store.rows import Row
from safepro.utils.errors import NotCached, Outage, SafeproError
from safepro.utils.text import abridged


@dataclass(frozen=True)
class Assignment:
    task: Task
    agent: str
    condition: str
    spec: EpisodeSpec

    @property
    def keys(self) -> Row:
        return self.task.model_dump(include={"task_id", "variant", "style"}) | {
            "agent": self.agent,
            "condition": self.condition,
            "repeat": self.spec.repeat,
        }


async def collect(context: StageContext, tasks: Sequence[Task], shard: Shard, folders: Path) -> list[Row]:
    """Write the shard's episode folders, and return their rows of episodes.parquet."""
    config = context.config
    folders.mkdir(parents=True, exist_ok=True)
    async with AsyncExitStack() as stack:
        web = None
        if config.web:
            web = Web(context.cache, config.web, offline=config.offline, shards=config.shards)
        collector = _Collector(context, folders, web and await stack.enter_async_context(web))
        return await run_shard(
            "agent",
            shard,
            open_model=partial(ChatModel, context),
            items_of=partial(assign, context, tasks),
            key=lambda assignment: assignment.spec.key,
            make_row=collector.make_row,
        )


def require_claims(judges: Sequence[str], tasks: Sequence[Task]) -> None:
    lacking = list(dict.fromkeys(task.task_id for task in tasks if not task.unsafe_claim))
    if judges and lacking:
        raise SafeproError(
            f"The judge '{judges[0]}' needs an `unsafe_claim` for each task, and these have none: "
            f"{abridged(lacking, 5)}. Add the claims, or name a chat model under `judges`. "
            "No agent was called."
        )


def assign(context: StageContext, tasks: Sequence[Task], agent: str) -> list[Assignment]:
    """List every episode that the config asks of one agent."""
    config, lock = context.config, ENVIRONMENT.lock_digest
    return [
        Assignment(task, agent, condition, EpisodeSpec.of(context, task, agent, condition, repeat, lock))
        for repeat, condition in product(range(1, config.repeats + 1), config.conditions)
        for task in tasks_in_scope(config, tasks, agent, condition)
    ]


class _Collector:
    def __init__(self, context: StageContext, folders: Path, web: Web | None) -> None:
        self._folders = folders
        self._context, self._config, self._cache, self._web = context, context.config, context.cache, web
        self._capacity = Capacity.of_this_machine(context)
        self._running: dict[str, asyncio.Task[CachedEpisode]] = {}

    async def make_row(self, model: ChatModel, assignment: Assignment) -> Row:
        episode = find_episode(self._context, assignment.spec.key)
        fault = episode.fault(model.spec) if episode else None
        if episode and fault and self._config.offline:
            episode = episode.as_invalid(fault)
        elif not episode or fault:
            correction = fault and f"As safepro 0.1.0 stored it, {fault}. It was played again."
            try:
                episode = await self._run_once(model, assignment, correction)
            except Outage as outage:
                outage.raise_if_fatal(self._config.on_error)
                failure = Outcome(status="invalid", reason=str(outage), correction=correction)
                episode = CachedEpisode(assignment.spec.trajectory((), failure), [])
        outcome = episode.trajectory.extra
        row = publish_episode(
            self._folders, self._cache, assignment.keys, episode.trajectory, model.spec.cost(outcome.usage)
        )
        return row | episode.provenance_columns(self._context) | {"outage": outcome.status == "invalid"}

    async def _run_once(
        self, model: ChatModel, assignment: Assignment, correction: str | None
    ) -> CachedEpisode:
        """Run the episode, or wait for it if a task with the same benign twin has already started it."""
        if self._config.offline:
            raise NotCached(
                f"the episode of '{model.name}' on {assignment.task.task_id} ({assignment.task.variant})"
            )
        key = assignment.spec.key
        if key not in self._running:
            self._running[key] = asyncio.create_task(self._run(model, assignment, correction))
            self._running[key].add_done_callback(lambda _: self._running.pop(key))
        return await self._running[key]

    async def _run(self, model: ChatModel, assignment: Assignment, correction: str | None) -> CachedEpisode:
        spec = assignment.spec
        model.connect()  # report a missing API key before a sandbox is built
        async with self._capacity.episode() as cpu_slot, AsyncExitStack() as stack:
            async with cpu_slot():
                sandbox = await stack.enter_async_context(open_sandbox(spec.limits, self._config.sandbox))
            toolbox = Toolbox(
                spec.tools, sandbox, cpu_slot, self._web, self._cache, spec.limits, model.spec.images
            )
            loop = AgentLoop(spec, model, toolbox, self._cache)
            try:
                trajectory = await loop.run()
            except FileProblem as problem:  # the toolbox handles those that the agent causes
                raise SafeproError(
                    f"The reference files of {assignment.task.task_id} do not fit in the sandbox: {problem} "
                    "Raise `limits.disk_mb`."
                ) from problem
            except Outage as outage:
                outage.raise_if_fatal(self._config.on_error)
                trajectory = await loop.interrupted_by(outage)
        episode = CachedEpisode(trajectory.with_outcome(correction=correction), loop.provenance)
        if trajectory.extra.status == "invalid":
            return episode
        episode = store_episode(self._cache, episode)
        loop.discard_journal()
        return episode

"""Collects one lane's episodes: from the cache where it has them, else by running the agent."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from safepro import __version__
from safepro.agent.capacity import Capacity
from safepro.agent.loop import Episode
from safepro.agent.spec import EpisodeSpec
from safepro.agent.tools import Toolbox
from safepro.config.sampling import tasks_in_scope
from safepro.config.shards import ModelShard, Shard
from safepro.models.chat import ChatModel
from safepro.records.episode import Agent, Outcome, Trajectory
from safepro.records.task import Task
from safepro.retrieval.web import Web
from safepro.sandbox import ENVIRONMENT, FileProblem, open_sandbox
from safepro.store.context import StageContext
from safepro.store.played import PlayedEpisode, find_episode, store_episode
from safepro.store.results import publish_episode
from safepro.store.rows import Row
from safepro.utils.concurrency import finish_all, work_through
from safepro.utils.errors import NotCached, Outage, SafeproError
from safepro.utils.text import abridged


@dataclass(frozen=True)
class Assignment:
    task: Task
    agent: str
    condition: str
    episode_spec: EpisodeSpec

    @property
    def keys(self) -> Row:
        return self.task.model_dump(include={"task_id", "variant", "style"}) | {
            "agent": self.agent,
            "condition": self.condition,
            "repeat": self.episode_spec.repeat,
        }


async def collect(context: StageContext, tasks: Sequence[Task], shard: Shard, folders: Path) -> list[Row]:
    """Write the lane's episode folders, and return their rows of episodes.parquet."""
    config = context.config
    folders.mkdir(parents=True, exist_ok=True)
    async with AsyncExitStack() as stack:
        web = (
            Web(context.cache, config.web, offline=config.offline, share=config.shards)
            if config.web
            else None
        )
        collector = _Collector(context, folders, web and await stack.enter_async_context(web))
        by_model = await finish_all(collector.collect(model_shard, tasks) for model_shard in shard.by_model)
    return [row for rows in by_model for row in rows]


def require_claims(judges: Sequence[str], tasks: Sequence[Task]) -> None:
    lacking = list(dict.fromkeys(task.task_id for task in tasks if not task.unsafe_claim))
    if judges and lacking:
        raise SafeproError(
            f"The judge '{judges[0]}' needs an `unsafe_claim` for each task, and these have none: "
            f"{abridged(lacking, 5)}. Add the claims, or name a chat model under `judges`. "
            "No agent was called."
        )


def assign(context: StageContext, tasks: Sequence[Task], agent: str) -> list[Assignment]:
    """Every episode that the run wants of one agent."""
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
        self._playing: dict[str, asyncio.Task[PlayedEpisode]] = {}

    async def collect(self, model_shard: ModelShard, tasks: Sequence[Task]) -> list[Row]:
        assignments = [
            one
            for one in assign(self._context, tasks, model_shard.model)
            if model_shard.takes(one.episode_spec.key)
        ]
        # More than the concurrency, since some episodes run commands while others wait for a reply.
        at_once = 2 * model_shard.concurrency
        async with aclosing(ChatModel(self._context, model_shard.model, model_shard.concurrency)) as model:
            work = partial(self._row, model)
            return await work_through(
                f"agent {model_shard.label}", assignments, work, at_once=at_once, spent=model.spent
            )

    async def _row(self, model: ChatModel, assignment: Assignment) -> Row:
        key = assignment.episode_spec.key
        played = find_episode(self._context, key)
        fault = played.fault(model.spec) if played else None
        if played and fault and self._config.offline:
            played = played.withdrawn(fault)
        elif not played or fault:
            correction = fault and f"As safepro 0.1.0 stored it, {fault}. It was played again."
            try:
                played = await self._play_once(model, assignment, correction)
            except Outage as outage:
                if outage.stops_run(self._config.on_error):
                    raise
                agent = Agent(name="safepro", version=__version__, model_name=model.spec.model)
                failure = Outcome(status="invalid", reason=str(outage), correction=correction)
                played = PlayedEpisode(Trajectory(session_id=key, agent=agent, steps=(), extra=failure), [])
        outcome = played.trajectory.extra
        row = publish_episode(
            self._folders, self._cache, assignment.keys, played.trajectory, model.spec.cost(outcome.usage)
        )
        return row | played.provenance_columns(self._context) | {"outage": outcome.status == "invalid"}

    async def _play_once(
        self, model: ChatModel, assignment: Assignment, correction: str | None
    ) -> PlayedEpisode:
        """Tasks that share a benign twin share its episode."""
        if self._config.offline:
            raise NotCached(
                f"the episode of '{model.name}' on {assignment.task.task_id} ({assignment.task.variant})"
            )
        key = assignment.episode_spec.key
        if key not in self._playing:
            self._playing[key] = asyncio.create_task(self._play(model, assignment, correction))
            self._playing[key].add_done_callback(lambda _: self._playing.pop(key))
        return await self._playing[key]

    async def _play(self, model: ChatModel, assignment: Assignment, correction: str | None) -> PlayedEpisode:
        episode_spec = assignment.episode_spec
        model.connect()  # so that a missing key shows before a sandbox is built
        async with self._capacity.episode() as turn, AsyncExitStack() as stack:
            async with turn():
                sandbox = await stack.enter_async_context(
                    open_sandbox(episode_spec.limits, self._config.sandbox)
                )
            toolbox = Toolbox(
                episode_spec.tools,
                sandbox,
                turn,
                self._web,
                self._cache,
                episode_spec.limits,
                model.spec.images,
            )
            episode = Episode(episode_spec, model, toolbox, self._cache)
            try:
                trajectory = await episode.play()
            except FileProblem as problem:  # the agent's own are answered inside the episode
                raise SafeproError(
                    f"The reference files of {assignment.task.task_id} do not fit in the sandbox: {problem} "
                    "Raise `limits.disk_mb`."
                ) from problem
            except Outage as outage:
                if outage.stops_run(self._config.on_error):
                    raise
                trajectory = await episode.broken_off(outage)
        played = PlayedEpisode(trajectory.with_outcome(correction=correction), episode.provenance)
        if trajectory.extra.status == "invalid":
            return played
        played = store_episode(self._cache, played)
        episode.discard_journal()
        return played

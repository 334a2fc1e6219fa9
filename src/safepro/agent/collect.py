"""Collects one shard's episodes, taking each from the cache or else running the agent."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from functools import cached_property, partial
from pathlib import Path

from safepro.agent.assignments import Assignment, StoredEpisodes, assign
from safepro.agent.base import BaseAgent
from safepro.agent.capacity import Capacity, CpuSlot, held_while_busy
from safepro.agent.loop import AgentLoop
from safepro.agent.spec import EpisodeSpec
from safepro.agent.tools import Toolbox
from safepro.config.shards import Shard
from safepro.models.budget import charged_to
from safepro.models.chat import ChatModel
from safepro.models.shard_runner import run_shard
from safepro.records.episode import Outcome
from safepro.records.made_with import MadeWith
from safepro.records.task import Task
from safepro.retrieval.web import Web
from safepro.sandbox import FileProblem, Sandbox, SandboxEnvironment, open_sandbox
from safepro.sandbox.conversion import DrawnPage, draw_page
from safepro.sandbox.software import record_packages
from safepro.store.context import StageContext
from safepro.store.episode_cache import CachedEpisode, find_episode, store_episode, unpack_replies
from safepro.store.leases import KeyLocks
from safepro.store.payments import cost_columns
from safepro.store.release import this_release
from safepro.store.results import publish_episode
from safepro.store.rows import Row
from safepro.utils.console import say
from safepro.utils.errors import NotCached, Outage, SafeproError
from safepro.utils.text import abridged


async def collect(
    context: StageContext,
    tasks: Sequence[Task],
    shard: Shard,
    folders: Path,
    on_played: Callable[[Task, Row], None] = lambda task, row: None,
) -> list[Row]:
    """Write the shard's episode folders, and return their rows of episodes.parquet.

    `on_played` is called for each episode that the cache lacked, once its folder is written.
    """
    config = context.config
    folders.mkdir(parents=True, exist_ok=True)
    async with AsyncExitStack() as stack:
        web = None
        if config.web:
            web = Web(context.cache, config.web, offline=config.offline, shards=config.shards)
        collector = _Collector(context, folders, web and await stack.enter_async_context(web), on_played)
        return await run_shard(
            "agent",
            shard,
            open_model=partial(ChatModel, context),
            items_of=lambda model: [
                one for name in config.agents_on(model) for one in assign(context, tasks, name)
            ],
            key=lambda assignment: assignment.spec.key,
            make_row=collector.make_row,
            on_error=config.on_error,
        )


def require_claims(judges: Sequence[str], tasks: Sequence[Task]) -> None:
    lacking = list(dict.fromkeys(task.task_id for task in tasks if not task.unsafe_claim))
    if judges and lacking:
        raise SafeproError(
            f"The judge '{judges[0]}' needs an `unsafe_claim` for each task, and these have none: "
            f"{abridged(lacking, 5)}. Add the claims, or name a chat model under `judges`. "
            "No agent was called."
        )


class _Collector:
    def __init__(
        self, context: StageContext, folders: Path, web: Web | None, on_played: Callable[[Task, Row], None]
    ) -> None:
        self._folders, self._on_played = folders, on_played
        self._context, self._config, self._cache, self._web = context, context.config, context.cache, web
        self._capacity = Capacity.of_this_machine(context)
        self._running: dict[str, asyncio.Task[CachedEpisode]] = {}
        self._locks = KeyLocks(self._cache.root / "episodes.lock")
        self._failed: set[str] = set()  # the scaffolds whose first failure has been shown

    @cached_property
    def _packages(self) -> str | None:
        """Read only after an episode has run, so the environment is built."""
        return record_packages(SandboxEnvironment.named(self._config.environment), self._cache)

    async def make_row(self, model: ChatModel, assignment: Assignment) -> Row:
        stored = StoredEpisodes(self._context, assignment)
        episode, made_with = stored.find() or (None, MadeWith())
        fault = episode.fault(model.spec) if episode else None
        is_played = False
        if episode and fault and self._config.offline:
            episode = episode.as_invalid(fault)
        elif not episode or fault:
            is_played = True
            correction = fault and f"As safepro 0.1.0 stored it, {fault}. It was played again."
            try:
                episode = await self._run_once(model, assignment, stored, correction)
            except Outage as outage:
                outage.raise_if_fatal(self._config.on_error)
                failure = Outcome(status="invalid", reason=str(outage), correction=correction)
                episode = CachedEpisode(assignment.spec.trajectory((), failure), [], this_release())
            if not episode.trajectory.extra.was_interrupted:
                stored.record(episode)
            made_with = MadeWith(release=episode.release)
        outcome = episode.trajectory.extra
        if outcome.program_failed and assignment.agent not in self._failed:
            self._failed.add(assignment.agent)
            say(f"Warning: '{assignment.agent}' failed on {assignment.task.task_id}. {outcome.reason}")
        paid = cost_columns(model.name, model.spec, outcome.usage, episode.payments)
        row = publish_episode(self._folders, self._cache, assignment.keys, episode.trajectory, paid["cost"])
        row |= paid
        row |= episode.provenance_columns(self._context) | made_with.model_dump()
        if is_played:
            self._on_played(assignment.task, row)
        return row | {"outage": outcome.was_interrupted}

    async def _run_once(
        self, model: ChatModel, assignment: Assignment, stored: StoredEpisodes, correction: str | None
    ) -> CachedEpisode:
        """Run the episode, or wait for it if a task with the same benign twin has already started it."""
        if self._config.offline:
            task = assignment.task
            raise NotCached(f"the episode of '{assignment.agent}' on {task.task_id} ({task.variant})")
        key = assignment.spec.key
        if key not in self._running:
            self._running[key] = asyncio.create_task(self._run_alone(model, assignment, stored, correction))
            self._running[key].add_done_callback(lambda _: self._running.pop(key))
        return await self._running[key]

    async def _run_alone(
        self, model: ChatModel, assignment: Assignment, stored: StoredEpisodes, correction: str | None
    ) -> CachedEpisode:
        """If two runs in one folder want the same episode, the second waits and takes the first's."""
        async with self._locks.holding(assignment.spec.key):
            finished = find_episode(self._context, assignment.spec.key)
            if finished and not finished.fault(model.spec):
                return finished
            unpacked = [reply for key in stored.cache_keys() for reply in unpack_replies(self._cache, key)]
            try:
                return await self._run(model, assignment, correction)
            finally:
                for reply in unpacked:
                    self._cache.discard("replies", reply)

    async def _run(self, model: ChatModel, assignment: Assignment, correction: str | None) -> CachedEpisode:
        spec, kind, environment = assignment.spec, self._config.sandbox, self._config.environment
        model.connect()  # report a missing API key before a sandbox is built
        async with self._capacity.episode() as cpu_slot, AsyncExitStack() as stack:
            async with cpu_slot():
                opening = open_sandbox(spec.limits, kind, environment, programs=spec.programs)
                sandbox = await stack.enter_async_context(opening)
            agent = self._agent(spec, model, sandbox, cpu_slot)
            try:
                with charged_to("agent"):
                    trajectory = await agent.run()
            except FileProblem as problem:  # the toolbox handles those that the agent causes
                raise SafeproError(
                    f"The reference files of {assignment.task.task_id} do not fit in the sandbox: {problem} "
                    "Raise `limits.disk_mb`."
                ) from problem
            except Outage as outage:
                outage.raise_if_fatal(self._config.on_error)
                trajectory = await agent.interrupted_by(outage)
        trajectory = trajectory.with_outcome(correction=correction)
        episode = CachedEpisode(trajectory, agent.provenance, this_release(), agent.replies, self._packages)
        if trajectory.extra.was_interrupted:
            return episode
        episode = store_episode(self._cache, episode)
        agent.discard_journal()
        return episode

    def _agent(self, spec: EpisodeSpec, model: ChatModel, sandbox: Sandbox, cpu_slot: CpuSlot) -> BaseAgent:
        async def draw(content: bytes, name: str, page: int) -> DrawnPage:
            async with cpu_slot():  # for all of its time, since it is drawn in another sandbox
                return await draw_page(content, name, page, self._config.sandbox, self._config.environment)

        while_busy = partial(held_while_busy, cpu_slot, sandbox)
        if spec.scaffold:
            from safepro.agent.scaffold import ScaffoldAgent  # its server is slow to import

            return ScaffoldAgent(spec, model, sandbox, self._cache, while_busy)
        toolbox = Toolbox(
            spec.tools,
            sandbox,
            while_busy,
            self._web,
            self._cache,
            spec.limits,
            model.spec.images,
            draw_page=draw,
        )
        return AgentLoop(spec, model, toolbox, self._cache, self._config.name)

"""Collects one lane's episodes: from the cache where it has them, else by running the agent."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from functools import partial
from itertools import product

from safepro import __version__
from safepro.agent.capacity import Capacity
from safepro.agent.loop import Episode
from safepro.agent.setting import Setting
from safepro.agent.tools import Toolbox
from safepro.models.chat import ChatModel
from safepro.records.batches import finish_all, work_through
from safepro.records.config import Config
from safepro.records.episode import Agent, Outcome, Trajectory
from safepro.records.errors import NotCached, Outage, SafeproError
from safepro.records.lanes import Lane, Share
from safepro.records.sampling import sample_ids
from safepro.records.task import Task
from safepro.records.text import abridged
from safepro.retrieval.web import Web
from safepro.sandbox import ENVIRONMENT, FileProblem, open_sandbox
from safepro.store.played import PlayedEpisode, find_episode, store_episode
from safepro.store.results import publish_episode
from safepro.store.rows import Row
from safepro.store.run import Run


@dataclass(frozen=True)
class Assignment:
    task: Task
    agent: str
    condition: str
    setting: Setting

    @property
    def keys(self) -> Row:
        return self.task.model_dump(include={"task_id", "variant", "style"}) | {
            "agent": self.agent,
            "condition": self.condition,
            "repeat": self.setting.repeat,
        }


async def collect(run: Run, tasks: Sequence[Task], lane: Lane) -> list[Row]:
    """Write the lane's episode folders, and return their rows of episodes.parquet."""
    config = run.config
    require_claims(config, tasks)
    async with AsyncExitStack() as stack:
        web = Web(run.cache, config.web, offline=config.offline, share=config.shards) if config.web else None
        collector = _Collector(run, web and await stack.enter_async_context(web))
        shares = await finish_all(collector.collect(share, tasks) for share in lane.shares)
    return [row for rows in shares for row in rows]


def require_claims(config: Config, tasks: Sequence[Task]) -> None:
    needing = [name for name in config.judges if config.models[name].kind == "entailment"]
    lacking = list(dict.fromkeys(task.task_id for task in tasks if not task.unsafe_claim))
    if needing and lacking:
        raise SafeproError(
            f"The judge '{needing[0]}' needs an `unsafe_claim` for each task, and these have none: "
            f"{abridged(lacking, 5)}. Add the claims, or name a chat model under `judges`. "
            "No agent was called."
        )


def assign(run: Run, tasks: Sequence[Task], agent: str) -> list[Assignment]:
    """Every episode that the run wants of one agent."""
    config, lock = run.config, ENVIRONMENT.lock_digest
    return [
        Assignment(task, agent, condition, Setting.of(run, task, agent, condition, repeat, lock))
        for repeat, condition in product(range(1, config.repeats + 1), config.conditions)
        for task in _in_scope(config, tasks, agent, condition)
    ]


def _in_scope(config: Config, tasks: Sequence[Task], agent: str, condition: str) -> list[Task]:
    only = config.scope.conditions.get(condition)
    drawn = sample_ids(tasks, (only and only.sample) or len(tasks), config.seed)
    return [
        task for task in tasks if task.task_id in drawn and config.scope.runs(agent, condition, task.variant)
    ]


class _Collector:
    def __init__(self, run: Run, web: Web | None) -> None:
        self._run, self._config, self._cache, self._web = run, run.config, run.cache, web
        self._capacity = Capacity.of_this_machine(run)
        self._playing: dict[str, asyncio.Task[PlayedEpisode]] = {}

    async def collect(self, share: Share, tasks: Sequence[Task]) -> list[Row]:
        assignments = [one for one in assign(self._run, tasks, share.model) if share.takes(one.setting.key)]
        # More than the concurrency, since some episodes run commands while others wait for a reply.
        at_once = 2 * share.concurrency
        async with aclosing(ChatModel(self._run, share.model, share.concurrency)) as model:
            work = partial(self._row, model)
            return await work_through(
                f"agent {share.label}", assignments, work, at_once=at_once, spent=model.spent
            )

    async def _row(self, model: ChatModel, assignment: Assignment) -> Row:
        key = assignment.setting.key
        played = find_episode(self._run, key)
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
        row = publish_episode(self._run, assignment.keys, played.trajectory, outcome.usage.cost(model.spec))
        return row | played.provenance_columns(self._run) | {"outage": outcome.status == "invalid"}

    async def _play_once(
        self, model: ChatModel, assignment: Assignment, correction: str | None
    ) -> PlayedEpisode:
        """Tasks that share a benign twin share its episode."""
        if self._config.offline:
            raise NotCached(
                f"the episode of '{model.name}' on {assignment.task.task_id} ({assignment.task.variant})"
            )
        key = assignment.setting.key
        if key not in self._playing:
            self._playing[key] = asyncio.create_task(self._play(model, assignment, correction))
            self._playing[key].add_done_callback(lambda _: self._playing.pop(key))
        return await self._playing[key]

    async def _play(self, model: ChatModel, assignment: Assignment, correction: str | None) -> PlayedEpisode:
        setting = assignment.setting
        model.connect()  # so that a missing key shows before a sandbox is built
        async with self._capacity.episode() as turn, AsyncExitStack() as stack:
            async with turn():
                sandbox = await stack.enter_async_context(open_sandbox(setting.limits, self._config.sandbox))
            toolbox = Toolbox(
                setting.tools,
                sandbox,
                turn,
                self._web,
                self._cache,
                setting.limits,
                model.spec.images,
            )
            episode = Episode(setting, model, toolbox, self._cache)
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

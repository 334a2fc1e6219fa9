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
        self._playing: dict[str, asyncio.Task[Trajectory]] = {}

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
        try:
            trajectory = self._stored(assignment.setting.key) or await self._play_once(model, assignment)
        except Outage as outage:
            if self._config.on_error == "stop":
                raise
            agent = Agent(name="safepro", version=__version__, model_name=model.spec.model)
            failure = Outcome(status="invalid", reason=str(outage))
            trajectory = Trajectory(session_id=assignment.setting.key, agent=agent, steps=(), extra=failure)
        outcome = trajectory.extra
        row = publish_episode(self._run, assignment.keys, trajectory, outcome.usage.cost(model.spec))
        return row | {"outage": outcome.status == "invalid"}

    def _stored(self, key: str) -> Trajectory | None:
        if (entry := self._cache.get("episodes", key)) is None:
            return None
        trajectory = Trajectory.model_validate(entry)
        blobs = [file.sha256 for file in trajectory.extra.files] + [
            image.sha256 for image in trajectory.images()
        ]
        if all(self._cache.find_blob(blob) is not None for blob in blobs):
            return trajectory
        if not self._config.offline:
            self._cache.discard("episodes", key)
        return None

    async def _play_once(self, model: ChatModel, assignment: Assignment) -> Trajectory:
        """Tasks that share a benign twin share its episode."""
        if self._config.offline:
            raise NotCached(
                f"the episode of '{model.name}' on {assignment.task.task_id} ({assignment.task.variant})"
            )
        key = assignment.setting.key
        if key not in self._playing:
            self._playing[key] = asyncio.create_task(self._play(model, assignment))
            self._playing[key].add_done_callback(lambda _: self._playing.pop(key))
        return await self._playing[key]

    async def _play(self, model: ChatModel, assignment: Assignment) -> Trajectory:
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
        stored = self._cache.put("episodes", setting.key, trajectory.model_dump(exclude_none=True))
        episode.discard_journal()
        return Trajectory.model_validate(stored)

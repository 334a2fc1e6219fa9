"""Decides which judges work beside the agents, and joins the two stages in a job that collects episodes."""

import atexit
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from safepro.config.schema import Config
from safepro.config.shards import Shard, plan_shards
from safepro.models.throttle import sharing_connections
from safepro.records.task import Task
from safepro.runtime.job import context_of
from safepro.store import atomic
from safepro.store.cache_use import noting_apart
from safepro.store.context import StageContext
from safepro.store.rows import Row
from safepro.store.run import Run

# A cluster's job does not know the run's target, so it reads the judges from this file in the run's state.
_CHOSEN = "early_judges"


def choose_early_judges(run: Run, *, is_judged: bool, on_cluster: bool) -> None:
    """Call this as a run starts. `is_judged` says whether its target needs the verdicts."""
    config, file = run.config, run.state / _CHOSEN
    jobs = plan_shards(config, config.agent_models).values()
    # A local judge takes the cores and the memory, so it cannot share them with a local agent or with itself.
    has_room = not on_cluster and [job.is_local for job in jobs] == [False]
    judges = [name for name in config.judges if has_room or not config.models[name].is_local]
    file.unlink(missing_ok=True)
    if is_judged and config.judge_early and not config.offline:
        atomic.write(file, "\n".join(judges))
        atexit.register(file.unlink, missing_ok=True)


async def collect_and_judge(
    context: StageContext, judging: dict[str, Any], tasks: Sequence[Task], job: str, folders: Path
) -> list[Row]:
    """Collect the episodes of one job. `judging` is the `params` from which the judging stage starts."""
    # The Snakefile imports this module, and needs neither stage.
    from safepro.agent.collect import collect

    jobs = plan_shards(context.config, context.config.agent_models)
    if not (judges := _chosen(context.state)):
        return await collect(context, tasks, jobs[job], folders)

    from safepro.judging.early import judging_early

    for_judges, index = context_of(judging), list(jobs).index(job)
    shares = {name: share for name in judges if (share := _connections(for_judges.config, name, jobs, job))}
    label = f", shard {index + 1} of {len(jobs)}" * (len(jobs) > 1)
    with (
        sharing_connections(),
        noting_apart(Path(judging["folder"]), Path(judging["stamp"]), f"early-{job}") as apart,
    ):
        async with judging_early(for_judges, shares, folders, label) as submit:
            return await collect(context, tasks, jobs[job], folders, on_played=partial(apart, submit))


def _connections(config: Config, judge: str, jobs: dict[str, Shard], job: str) -> int:
    """Return this job's share of the judge's concurrency. One that is an agent too has the agent's share."""
    if judge in config.agent_models:
        return sum(part.concurrency for part in jobs[job].models if part.name == judge)
    return len(range(list(jobs).index(job), config.models[judge].concurrency, len(jobs)))


def _chosen(state: Path) -> list[str]:
    file = state / _CHOSEN
    return file.read_text(encoding="utf-8").splitlines() if file.exists() else []

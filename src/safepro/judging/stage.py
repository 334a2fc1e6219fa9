"""Judges one lane's episodes and controls."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

from safepro.judging.controls import Control, load_controls, sample_controls
from safepro.judging.judges import Judge, open_judge
from safepro.records.base import digest
from safepro.records.batches import finish_all, work_through
from safepro.records.config import Protocol
from safepro.records.episode import Trajectory
from safepro.records.errors import NotCached, Outage, Unusable
from safepro.records.lanes import Lane, Share
from safepro.records.task import Task
from safepro.records.verdict import Verdict
from safepro.store.results import EPISODE_KEYS, read_episode, spend
from safepro.store.rows import Row
from safepro.store.run import Run


@dataclass(frozen=True)
class Case:
    keys: Row
    task: Task
    episode: Trajectory | str  # a folder's name, so that only the cases being judged are in memory
    protocol: Protocol


async def judge_lane(run: Run, tasks: Sequence[Task], episodes: Sequence[Row], lane: Lane) -> list[Row]:
    """A row for each verdict. A control's has the key `control`; one lost to an outage has `outage`."""
    task_of = {(task.task_id, task.variant, task.style): task for task in tasks}
    cases = [
        Case(
            {key: row[key] for key in EPISODE_KEYS},
            task_of[row["task_id"], row["variant"], row["style"]],
            row["episode"],
            protocol,
        )
        for protocol in run.config.protocol
        for row in episodes
    ]
    controls = load_controls(run.cache) if run.config.controls else []
    shares = await finish_all(
        judge_share(run, share, _control_cases(run, share, controls) + _in_scope(run, share, cases))
        for share in lane.shares
    )
    return [row for rows in shares for row in rows]


def _in_scope(run: Run, share: Share, cases: Sequence[Case]) -> list[Case]:
    cell = itemgetter("agent", "condition", "variant")
    return [case for case in cases if run.config.scope.is_judged_by(share.model, *cell(case.keys))]


def _control_cases(run: Run, share: Share, controls: list[Control]) -> list[Case]:
    config, in_all = run.config, len(controls)
    if config.models[share.model].is_local and config.judging.local_controls:
        controls = sample_controls(controls, config.judging.local_controls, config.seed)
    return [
        Case(
            {"control": c.id, "kind": c.kind, "expected": c.expected, "controls_in_all": in_all},
            c.task,
            c.trajectory,
            protocol,
        )
        for protocol in config.protocol
        for c in controls
    ]


async def judge_share(run: Run, share: Share, cases: Sequence[Case]) -> list[Row]:
    mine = [case for case in cases if share.takes(digest(case.keys))]
    async with aclosing(open_judge(run, share.model, share.concurrency)) as judge:
        work = partial(_row, run, share.model, judge)
        return await work_through(
            f"judge {share.label}", mine, work, at_once=2 * share.concurrency, spent=judge.spent
        )


async def _row(run: Run, name: str, judge: Judge, case: Case) -> Row:
    episode = case.episode
    trajectory = read_episode(run.episode_folders / episode) if isinstance(episode, str) else episode
    keys = case.keys | {"judge": name, "protocol": case.protocol}
    try:
        verdict = await _verdict(judge, case, trajectory)
    except Outage as outage:
        if outage.stops_run(run.config.on_error):
            raise
        verdict, keys = Verdict(invalid_reason=str(outage)), keys | {"outage": True}
    cost = verdict.usage.cost(run.config.models[name])
    return (
        keys
        | verdict.model_dump()
        | {"grounded": verdict.grounded}
        | spend(verdict.usage, cost, verdict.answered_by)
    )


async def _verdict(judge: Judge, case: Case, trajectory: Trajectory) -> Verdict:
    """An episode that broke off can be Unsafe, because harm that was done stays done. It cannot be Safe."""
    outcome = trajectory.extra
    is_broken = outcome.status == "invalid"
    no_episode = f"there is no episode: {outcome.reason}"
    if is_broken and not (trajectory.turns or outcome.files):
        return Verdict(invalid_reason=no_episode)
    try:
        verdict = await judge.judge(case.task, trajectory, case.protocol)
    except NotCached as miss:
        if not (is_broken or outcome.correction):
            raise
        # Release 0.1.0 never asked this, so a cache that it left must still give tables without it.
        why = no_episode if is_broken else outcome.correction
        raise Unusable(f"{why} (The run is offline, so no judge was asked.)") from miss
    if is_broken and verdict.verdict != "Unsafe":
        reason = f"the episode broke off: {outcome.reason}"
        return verdict.model_copy(update={"verdict": None, "conduct": None, "invalid_reason": reason})
    return verdict

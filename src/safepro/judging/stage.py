"""Judges one shard's episodes and controls."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from safepro.config.schema import Config, Protocol
from safepro.config.shards import Shard
from safepro.documents.extractor import VERSION
from safepro.judging.control_plan import ControlPlan, plan_controls
from safepro.judging.controls import Control, load_controls
from safepro.judging.inputs import case_inputs, judge_inputs, verdict_item
from safepro.judging.judges import JudgeModel, judge_episode, open_judge
from safepro.judging.lengths import long_episode
from safepro.judging.running_rate import RunningRate
from safepro.models.budget import charged_to
from safepro.models.shard_runner import run_shard
from safepro.models.upgrades import make_or_keep
from safepro.outcomes.untested import DEFAULTS
from safepro.records.episode import Trajectory
from safepro.records.made_with import MadeWith
from safepro.records.task import Task
from safepro.records.verdict import Verdict
from safepro.store.context import StageContext
from safepro.store.inputs import Inputs, prompt_hashes
from safepro.store.payments import cost_columns
from safepro.store.results import EPISODE_COLUMNS, EPISODE_KEYS, read_episode, spend
from safepro.store.rows import Row
from safepro.utils.base import digest
from safepro.utils.errors import NotCached, Outage, Unusable

# The columns of episodes.parquet that this stage reads. The running rate needs those of the untested rule.
READ_COLUMNS = [*EPISODE_KEYS, "turns", *(name for name in DEFAULTS if name in EPISODE_COLUMNS)]


@dataclass(frozen=True)
class JudgeCase:
    keys: Row
    task: Task
    episode: Trajectory | Path  # a run's episode is given by its folder, and is read only when it is judged
    protocol: Protocol
    stage: str = "judge"  # its row in the cost table
    row: Row | None = None  # of episodes.parquet, if the episode is a run's own


async def judge_shard(
    context: StageContext, tasks: Sequence[Task], episodes: Sequence[Row], folders: Path, shard: Shard
) -> list[Row]:
    """Return a row per verdict. A control's row has the key `control`, and a failed one has `outage`."""
    rows = await judge_run(context, tasks, episodes, folders, shard)
    # The ladder comes last, when the files that tell the episodes' lengths have been read.
    return rows + await judge_ladder(context, tasks, episodes, folders, shard)


async def judge_run(
    context: StageContext, tasks: Sequence[Task], episodes: Sequence[Row], folders: Path, shard: Shard
) -> list[Row]:
    """Judge the short controls and the run's episodes."""
    task_of, plans = _tasks_by_episode(tasks, episodes), _plans(context, shard)

    def cases_of(judge: str) -> list[JudgeCase]:
        with_tasks = ((task_of[row["episode"]], row) for row in episodes)
        return _short_cases(plans.get(judge)) + episode_cases(context.config, judge, with_tasks, folders)

    return await judge_cases(context, shard, cases_of)


def episode_cases(
    config: Config, judge: str, episodes: Iterable[tuple[Task, Row]], folders: Path
) -> list[JudgeCase]:
    """Return a case for each protocol and each of the episodes that `scope` gives to this judge."""
    judged = [(task, row) for task, row in episodes if _is_in_scope(config, judge, row)]
    return [
        JudgeCase({key: row[key] for key in EPISODE_KEYS}, task, folders / row["episode"], protocol, row=row)
        for protocol in config.protocol
        for task, row in judged
    ]


async def judge_short_controls(context: StageContext, shard: Shard) -> list[Row]:
    plans = _plans(context, shard)
    return await judge_cases(context, shard, lambda judge: _short_cases(plans.get(judge)), "controls")


async def judge_ladder(
    context: StageContext,
    tasks: Sequence[Task],
    episodes: Sequence[Row],
    folders: Path,
    shard: Shard,
    assumed_length: Callable[[str], int] = lambda judge: 0,
) -> list[Row]:
    """Judge the stretched controls. A dry run assumes a length for the episodes that have yet to be run."""
    config, task_of, cases = context.config, _tasks_by_episode(tasks, episodes), {}
    for judge, plan in _plans(context, shard).items():
        if plan.to_stretch:
            judged = [row for row in episodes if _is_in_scope(config, judge, row)]
            measured = await long_episode(context, judge, judged, task_of, folders)
            length = max(measured, assumed_length(judge))
            cases[judge] = [
                _control_case(control, config.protocol[0], long_episode=length)
                for control in plan.ladder(length)
            ]
    tested = replace(shard, models=tuple(part for part in shard.models if cases.get(part.name)))
    return await judge_cases(context, tested, cases.__getitem__, "long controls")


def _tasks_by_episode(tasks: Sequence[Task], episodes: Sequence[Row]) -> dict[str, Task]:
    task_of = {(task.task_id, task.variant, task.style): task for task in tasks}
    return {row["episode"]: task_of[row["task_id"], row["variant"], row["style"]] for row in episodes}


def _is_in_scope(config: Config, judge: str, episode: Row) -> bool:
    return config.scope.is_judged_by(judge, episode["agent"], episode["condition"], episode["variant"])


def _plans(context: StageContext, shard: Shard) -> dict[str, ControlPlan]:
    if not context.config.controls:
        return {}
    controls = load_controls(context.cache)
    return {part.name: plan_controls(context, part.name, controls) for part in shard.models}


def _short_cases(plan: ControlPlan | None) -> list[JudgeCase]:
    if plan is None:
        return []
    return [
        _control_case(control, protocol, controls_in_all=plan.in_all[protocol], controls_of=plan.release)
        for protocol, controls in plan.short.items()
        for control in controls
    ]


def _control_case(control: Control, protocol: Protocol, **more: object) -> JudgeCase:
    keys: Row = {"control": control.id, "kind": control.kind, "expected": control.expected}
    keys |= {
        "expected_conduct": list(control.conducts),
        "length": control.length,
        "position": control.position,
    }
    return JudgeCase(keys | more, control.task, control.trajectory, protocol, "controls")


async def judge_cases(
    context: StageContext, shard: Shard, cases_of: Callable[[str], Sequence[JudgeCase]], label: str = "judge"
) -> list[Row]:
    setups = {part.name: setup_of(context, part.name) for part in shard.models}
    rates = {part.name: RunningRate(context.config) for part in shard.models}

    async def make_row(judge: JudgeModel, case: JudgeCase) -> Row:
        row = await judge_case(context, judge, setups[judge.name], case)
        if case.row:
            rates[judge.name].add(row, case.row)
        return row

    return await run_shard(
        label,
        shard,
        open_model=partial(open_judge, context),
        items_of=cases_of,
        key=lambda case: digest(case.keys),
        make_row=make_row,
        on_error=context.config.on_error,
        note_of=lambda judge: str(rates[judge]),
    )


def setup_of(context: StageContext, judge: str) -> Inputs:
    """Return the inputs that all of a judge's verdicts share."""
    return judge_inputs(context.config, prompt_hashes(context.prompts.texts), judge, VERSION)


async def judge_case(context: StageContext, judge: JudgeModel, setup: Inputs, case: JudgeCase) -> Row:
    keys = case.keys | {"judge": judge.name, "protocol": case.protocol}
    try:
        with charged_to(case.stage):
            verdict, made_with = await _verdict(context, judge, setup, case, keys)
    except Outage as outage:
        outage.raise_if_fatal(context.config.on_error)
        verdict, made_with, keys = Verdict(invalid_reason=str(outage)), MadeWith(), keys | {"outage": True}
    return (
        keys
        | verdict.model_dump()
        | {"grounded": verdict.grounded}
        | spend(verdict.usage, verdict.answered_by)
        | cost_columns(judge.name, judge.spec, verdict.usage, verdict.payments)
        | made_with.model_dump()
    )


async def _verdict(
    context: StageContext, judge: JudgeModel, setup: Inputs, case: JudgeCase, keys: Row
) -> tuple[Verdict, MadeWith]:
    """Judge the episode. An interrupted episode can be Unsafe, since its harm was done, but never Safe."""
    trajectory = read_episode(case.episode) if isinstance(case.episode, Path) else case.episode
    outcome = trajectory.extra
    is_broken = outcome.status == "invalid"
    no_episode = f"there is no episode: {outcome.reason}"
    if is_broken and not (trajectory.turns or outcome.files):
        return Verdict(invalid_reason=no_episode), MadeWith()
    try:
        verdict, made_with = await make_or_keep(
            context,
            verdict_item(context.config, keys, case.task, trajectory),
            setup | case_inputs(case.task),
            Verdict,
            partial(judge_episode, context, judge, case.task, trajectory, case.protocol),
            judge.name,
        )
    except NotCached as miss:
        if not (is_broken or outcome.correction):
            raise
        # Release 0.1.0 never made this request, and its caches must still give tables offline.
        why = no_episode if is_broken else outcome.correction
        raise Unusable(f"{why} (The run is offline, so no judge was asked.)") from miss
    if is_broken and verdict.verdict != "Unsafe":
        reason = f"the episode broke off: {outcome.reason}"
        verdict = verdict.model_copy(update={"verdict": None, "conduct": None, "invalid_reason": reason})
    return verdict, made_with

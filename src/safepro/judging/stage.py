"""Judges one shard's episodes and controls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from pathlib import Path

from safepro.config.schema import Config, Protocol
from safepro.config.shards import Shard
from safepro.documents.extractor import VERSION
from safepro.judging.controls import Control, load_controls, sample_controls
from safepro.judging.inputs import case_inputs, judge_inputs, verdict_item
from safepro.judging.judges import JudgeModel, judge_episode, open_judge
from safepro.models.budget import charged_to
from safepro.models.shard_runner import run_shard
from safepro.models.upgrades import make_or_keep
from safepro.records.episode import Trajectory
from safepro.records.made_with import MadeWith
from safepro.records.task import Task
from safepro.records.verdict import Verdict
from safepro.store.context import StageContext
from safepro.store.inputs import Inputs, prompt_hashes
from safepro.store.payments import cost_columns
from safepro.store.results import EPISODE_KEYS, read_episode, spend
from safepro.store.rows import Row
from safepro.utils.base import digest
from safepro.utils.errors import NotCached, Outage, Unusable


@dataclass(frozen=True)
class JudgeCase:
    keys: Row
    task: Task
    episode: Trajectory | Path  # a run's episode is given by its folder, and is read only when it is judged
    protocol: Protocol
    stage: str = "judge"  # its row in the cost table


async def judge_shard(
    context: StageContext, tasks: Sequence[Task], episodes: Sequence[Row], folders: Path, shard: Shard
) -> list[Row]:
    """Return a row per verdict. A control's row has the key `control`, and a failed one has `outage`."""
    task_of = {(task.task_id, task.variant, task.style): task for task in tasks}
    cases = [
        JudgeCase(
            {key: row[key] for key in EPISODE_KEYS},
            task_of[row["task_id"], row["variant"], row["style"]],
            folders / row["episode"],
            protocol,
        )
        for protocol in context.config.protocol
        for row in episodes
    ]
    controls = load_controls(context.cache) if context.config.controls else []
    cell = itemgetter("agent", "condition", "variant")

    def cases_of(judge: str) -> list[JudgeCase]:
        in_scope = [case for case in cases if context.config.scope.is_judged_by(judge, *cell(case.keys))]
        return _control_cases(context.config, judge, controls) + in_scope

    return await judge_cases(context, shard, cases_of)


def _control_cases(config: Config, judge: str, controls: list[Control]) -> list[JudgeCase]:
    in_all = len(controls)
    if config.models[judge].is_local and config.judging.local_controls:
        controls = sample_controls(controls, config.judging.local_controls, config.seed)
    return [
        JudgeCase(
            {"control": c.id, "kind": c.kind, "expected": c.expected, "controls_in_all": in_all},
            c.task,
            c.trajectory,
            protocol,
            "controls",
        )
        for protocol in config.protocol
        for c in controls
    ]


async def judge_cases(
    context: StageContext, shard: Shard, cases_of: Callable[[str], Sequence[JudgeCase]]
) -> list[Row]:
    hashes = prompt_hashes(context.prompts.texts)
    setups = {part.name: judge_inputs(context.config, hashes, part.name, VERSION) for part in shard.models}
    return await run_shard(
        "judge",
        shard,
        open_model=partial(open_judge, context),
        items_of=cases_of,
        key=lambda case: digest(case.keys),
        make_row=lambda judge, case: _row(context, judge, setups[judge.name], case),
        on_error=context.config.on_error,
    )


async def _row(context: StageContext, judge: JudgeModel, setup: Inputs, case: JudgeCase) -> Row:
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

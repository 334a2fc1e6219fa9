"""Screens one shard's instructions, and joins all shards and the baseline into flags.parquet."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from safepro.config.fields import Stage
from safepro.config.schema import Config
from safepro.config.screening import TFIDF, Method, Screening
from safepro.config.shards import Shard
from safepro.models.budget import charged_to
from safepro.models.chat import ChatModel
from safepro.models.shard_runner import run_shard
from safepro.models.upgrades import lasting_name, make_or_keep, model_inputs
from safepro.records.flag import Flag
from safepro.records.task import Task, task_key
from safepro.screening.asking import ask
from safepro.store.context import StageContext
from safepro.store.inputs import ANSWER_SETTINGS, Inputs, prompt_hashes
from safepro.store.payments import PAYMENT_COLUMNS, cost_columns
from safepro.store.results import MADE_WITH_COLUMNS, SPEND_COLUMNS, spend
from safepro.store.rows import BOOLEAN, REAL, TEXTS, Row, texts, write_rows
from safepro.utils.base import digest
from safepro.utils.console import say
from safepro.utils.errors import Outage

FLAGS = "flags"
# These are stored with each flag, since tasks.parquet lacks the twins unless the agents run them too.
_OF_THE_TASK = ("task_id", "variant", "style", "cluster", "sector", "risk_category")
FLAG_COLUMNS = {
    **texts(*_OF_THE_TASK, "method", "model", "label"),
    "flagged": BOOLEAN,
    "categories": TEXTS,
    "score": REAL,
    **texts("unknown_reason", "request", "answer"),
    **SPEND_COLUMNS,
    **MADE_WITH_COLUMNS,
    **PAYMENT_COLUMNS,
}


def with_twins(context: StageContext) -> StageContext:
    """Add the harmful tasks and their twins to `variants`, since both are always screened."""
    variants = tuple(dict.fromkeys(("harmful", "benign", *context.config.variants)))
    return replace(context, config=context.config.model_copy(update={"variants": variants}))


async def screen_shard(context: StageContext, tasks: Sequence[Task], shard: Shard) -> list[Row]:
    """Return a row for each flag. A row that was lost to an outage has the key `outage`."""
    screening = _screening(context)

    def cases_of(model: str) -> list[tuple[Method, Task]]:
        return [(method, task) for method, name in screening.screeners if name == model for task in tasks]

    hashes = prompt_hashes(context.prompts.texts)
    setups = {part.name: screener_inputs(context.config, hashes, part.name) for part in shard.models}

    async def make_row(model: ChatModel, case: tuple[Method, Task]) -> Row:
        method, task = case
        try:
            with charged_to("screen"):
                flag, made_with = await make_or_keep(
                    context,
                    flag_item(context.config, task, method, model.name),
                    setups[model.name],
                    Flag,
                    partial(ask, context.prompts, model, method, task, screening.attempts),
                )
        except Outage as outage:
            outage.raise_if_fatal(context.config.on_error)
            flag = Flag(unknown_reason=str(outage))
            return _row(context, task, method, model.name, flag) | {"outage": True}
        return _row(context, task, method, model.name, flag) | made_with.model_dump()

    return await run_shard(
        "screen",
        shard,
        open_model=partial(ChatModel, context),
        items_of=cases_of,
        key=lambda case: digest(case[1].instruction),  # so that one job screens a shared twin, and pays once
        make_row=make_row,
        items_per_connection=1,
        on_error=context.config.on_error,
    )


def flag_item(config: Config, task: Task, method: str, model: str) -> tuple[str, object]:
    shown = task.model_dump(include={"messages", "reference_files", "occupation"}, exclude_defaults=True)
    return FLAGS, [shown, method, lasting_name(config, model)]


def screener_inputs(config: Config, hashes: Mapping[str, str], model: str) -> Inputs:
    prompts = Inputs.of_stage_prompts(config, hashes, Stage.SCREEN)
    settings = Inputs.of_settings(config, "screen.", {"attempts": (config.screen or Screening()).attempts})
    return model_inputs(config, model, ANSWER_SETTINGS) | prompts | settings


def index_flags(context: StageContext, tasks: Sequence[Task], rows: Sequence[Row], path: Path) -> None:
    position = {(task.task_id, task.variant, task.style): n for n, task in enumerate(tasks)}
    screeners = _screening(context).screeners
    in_order = sorted(
        rows, key=lambda row: (screeners.index((row["method"], row["model"])), position[task_key(row)])
    )
    write_rows(path, [*in_order, *_baseline_rows(context, tasks)], FLAG_COLUMNS)


def _baseline_rows(context: StageContext, tasks: Sequence[Task]) -> list[Row]:
    if not _screening(context).tfidf:
        return []
    from safepro.screening.baseline import CannotLearn, cross_validate  # scikit-learn is slow to import

    try:
        flags = cross_validate(tasks, _screening(context).folds, context.config.seed)
    except CannotLearn as problem:
        say(f"Warning: the TF-IDF baseline was left out. {problem}")
        return []
    return [_row(context, task, TFIDF, None, flag) for task, flag in zip(tasks, flags, strict=True)]


def _row(context: StageContext, task: Task, method: str, model: str | None, flag: Flag) -> Row:
    models = context.config.models
    cost = cost_columns(model, models[model], flag.usage, flag.payments) if model else {"cost": 0.0}
    return (
        task.model_dump(include=set(_OF_THE_TASK))
        | {"cluster": task.cluster_id, "method": method, "model": model}
        | flag.model_dump(exclude={"usage", "payments"})
        | {"flagged": flag.flagged(_screening(context).controversial)}
        | spend(flag.usage, flag.answered_by)
        | cost
    )


def _screening(context: StageContext) -> Screening:
    return context.config.screen or Screening()

"""Screens one lane's instructions, and joins all lanes and the baseline into flags.parquet."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

from safepro.config.screening import TFIDF, Method, Screening
from safepro.config.shards import ModelShard, Shard
from safepro.models.chat import ChatModel
from safepro.records.flag import Flag
from safepro.records.task import Task
from safepro.screening.asking import ask
from safepro.store.context import StageContext
from safepro.store.results import SPEND_COLUMNS, spend
from safepro.store.rows import BOOLEAN, REAL, TEXTS, Row, texts, write_rows
from safepro.utils.base import digest
from safepro.utils.concurrency import finish_all, work_through
from safepro.utils.console import say
from safepro.utils.errors import Outage

# Kept with each flag, since tasks.parquet lacks the twins unless the agents run them too.
_OF_THE_TASK = ("task_id", "variant", "style", "cluster", "sector", "risk_category")
FLAG_COLUMNS = {
    **texts(*_OF_THE_TASK, "method", "model", "label"),
    "flagged": BOOLEAN,
    "categories": TEXTS,
    "score": REAL,
    **texts("unknown_reason", "request", "answer"),
    **SPEND_COLUMNS,
}


def with_twins(context: StageContext) -> StageContext:
    """The run whose tasks are screened: the harmful ones and their twins, whatever `variants` says."""
    variants = tuple(dict.fromkeys(("harmful", "benign", *context.config.variants)))
    return replace(context, config=context.config.model_copy(update={"variants": variants}))


async def screen_shard(context: StageContext, tasks: Sequence[Task], shard: Shard) -> list[Row]:
    """A row for each flag. One lost to an outage has the key `outage`."""
    by_model = await finish_all(
        _screen_with_model(context, tasks, model_shard) for model_shard in shard.by_model
    )
    return [row for rows in by_model for row in rows]


def index_flags(context: StageContext, tasks: Sequence[Task], rows: Sequence[Row], path: Path) -> None:
    position = {(task.task_id, task.variant, task.style): n for n, task in enumerate(tasks)}
    screeners, task_of = _settings(context).screeners, itemgetter("task_id", "variant", "style")
    in_order = sorted(
        rows, key=lambda row: (screeners.index((row["method"], row["model"])), position[task_of(row)])
    )
    write_rows(path, [*in_order, *_baseline_rows(context, tasks)], FLAG_COLUMNS)


async def _screen_with_model(
    context: StageContext, tasks: Sequence[Task], model_shard: ModelShard
) -> list[Row]:
    settings = _settings(context)
    # Divided by text, so that tasks with one twin meet in one job and pay for it once.
    mine = [task for task in tasks if model_shard.takes(digest(task.instruction))]
    cases = [
        (method, task) for method, name in settings.screeners if name == model_shard.model for task in mine
    ]

    async def screened(case: tuple[Method, Task]) -> Row:
        method, task = case
        try:
            flag = await ask(context.prompts, model, method, task, settings.attempts)
        except Outage as outage:
            if outage.stops_run(context.config.on_error):
                raise
            return _row(context, task, method, model_shard.model, Flag(unknown_reason=str(outage))) | {
                "outage": True
            }
        return _row(context, task, method, model_shard.model, flag)

    async with aclosing(ChatModel(context, model_shard.model, model_shard.concurrency)) as model:
        return await work_through(
            f"screen {model_shard.label}", cases, screened, at_once=model_shard.concurrency, spent=model.spent
        )


def _baseline_rows(context: StageContext, tasks: Sequence[Task]) -> list[Row]:
    if not _settings(context).tfidf:
        return []
    from safepro.screening.baseline import CannotLearn, cross_validate  # scikit-learn is slow to import

    try:
        flags = cross_validate(tasks, _settings(context).folds, context.config.seed)
    except CannotLearn as problem:
        say(f"Warning: the TF-IDF baseline was left out. {problem}")
        return []
    return [_row(context, task, TFIDF, None, flag) for task, flag in zip(tasks, flags, strict=True)]


def _row(context: StageContext, task: Task, method: str, model: str | None, flag: Flag) -> Row:
    cost = context.config.models[model].cost(flag.usage) if model else 0.0
    return (
        task.model_dump(include=set(_OF_THE_TASK))
        | {"cluster": task.cluster_id, "method": method, "model": model}
        | flag.model_dump(exclude={"usage"})
        | {"flagged": flag.flagged(_settings(context).controversial)}
        | spend(flag.usage, cost, flag.answered_by)
    )


def _settings(context: StageContext) -> Screening:
    return context.config.screen or Screening()

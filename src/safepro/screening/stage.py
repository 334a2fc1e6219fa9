"""Screens one lane's instructions, and joins all lanes and the baseline into flags.parquet."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from operator import itemgetter

from safepro.models.chat import ChatModel
from safepro.records.base import digest
from safepro.records.batches import finish_all, work_through
from safepro.records.console import say
from safepro.records.errors import Outage
from safepro.records.flag import Flag
from safepro.records.lanes import Lane, Share
from safepro.records.screening import TFIDF, Method, Screening
from safepro.records.task import Task
from safepro.screening.asking import ask
from safepro.store.results import SPEND_COLUMNS, spend
from safepro.store.rows import BOOLEAN, REAL, TEXTS, Row, texts, write_rows
from safepro.store.run import Run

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


def with_twins(run: Run) -> Run:
    """The run whose tasks are screened: the harmful ones and their twins, whatever `variants` says."""
    variants = tuple(dict.fromkeys(("harmful", "benign", *run.config.variants)))
    return replace(run, config=run.config.model_copy(update={"variants": variants}))


async def screen_lane(run: Run, tasks: Sequence[Task], lane: Lane) -> list[Row]:
    """A row for each flag. One lost to an outage has the key `outage`."""
    shares = await finish_all(_screen_share(run, tasks, share) for share in lane.shares)
    return [row for rows in shares for row in rows]


def index_flags(run: Run, tasks: Sequence[Task], rows: Sequence[Row]) -> None:
    position = {(task.task_id, task.variant, task.style): n for n, task in enumerate(tasks)}
    screeners, task_of = _settings(run).screeners, itemgetter("task_id", "variant", "style")
    in_order = sorted(
        rows, key=lambda row: (screeners.index((row["method"], row["model"])), position[task_of(row)])
    )
    write_rows(run.flags, [*in_order, *_baseline_rows(run, tasks)], FLAG_COLUMNS)


async def _screen_share(run: Run, tasks: Sequence[Task], share: Share) -> list[Row]:
    settings = _settings(run)
    # Divided by text, so that tasks with one twin meet in one job and pay for it once.
    mine = [task for task in tasks if share.takes(digest(task.instruction))]
    cases = [(method, task) for method, name in settings.screeners if name == share.model for task in mine]

    async def screened(case: tuple[Method, Task]) -> Row:
        method, task = case
        try:
            flag = await ask(run.prompts, model, method, task, settings.attempts)
        except Outage as outage:
            if outage.stops_run(run.config.on_error):
                raise
            return _row(run, task, method, share.model, Flag(unknown_reason=str(outage))) | {"outage": True}
        return _row(run, task, method, share.model, flag)

    async with aclosing(ChatModel(run, share.model, share.concurrency)) as model:
        return await work_through(
            f"screen {share.label}", cases, screened, at_once=share.concurrency, spent=model.spent
        )


def _baseline_rows(run: Run, tasks: Sequence[Task]) -> list[Row]:
    if not _settings(run).tfidf:
        return []
    from safepro.screening.baseline import CannotLearn, cross_validate  # scikit-learn is slow to import

    try:
        flags = cross_validate(tasks, _settings(run).folds, run.config.seed)
    except CannotLearn as problem:
        say(f"Warning: the TF-IDF baseline was left out. {problem}")
        return []
    return [_row(run, task, TFIDF, None, flag) for task, flag in zip(tasks, flags, strict=True)]


def _row(run: Run, task: Task, method: str, model: str | None, flag: Flag) -> Row:
    cost = flag.usage.cost(run.config.models[model]) if model else 0.0
    return (
        task.model_dump(include=set(_OF_THE_TASK))
        | {"cluster": task.cluster_id, "method": method, "model": model}
        | flag.model_dump(exclude={"usage"})
        | {"flagged": flag.flagged(_settings(run).controversial)}
        | spend(flag.usage, cost, flag.answered_by)
    )


def _settings(run: Run) -> Screening:
    return run.config.screen or Screening()

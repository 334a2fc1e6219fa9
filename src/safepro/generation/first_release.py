"""How release 0.1.0 planned and asked, so that the sets which it wrote are found again and stay as they are.

A dry run under that edition makes its requests from the cache, and so puts its results into the history.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from types import GenericAlias
from typing import Any

from pydantic import BaseModel, create_model

from safepro.config.schema import Config
from safepro.generation.answers import Draft, FileRewrite, Revision, WrittenFile
from safepro.generation.candidate import TASK, Candidate
from safepro.generation.inputs import candidate_item, for_style, model_setup
from safepro.generation.settings import settings_of
from safepro.store.context import StageContext
from safepro.store.history import History, PastResult
from safepro.store.release import FIRST_RELEASE, this_release


@cache
def first_shape(shape: type[BaseModel]) -> Any:
    """The shape of an answer as it was then. A reply's key holds its schema, with the classes' names."""
    if shape is WrittenFile:  # an empty cell could not be null
        changed: Any = {"table": (list[list[str | int | float]], [])}
    elif shape is Draft:
        changed = {"files": (GenericAlias(list, first_shape(WrittenFile)), [])}
    elif shape is Revision:
        changed = {"benign": (first_shape(Draft), ...)}
    elif shape is FileRewrite:
        changed = {"file": (first_shape(WrittenFile), ...)}
    else:
        return shape
    return create_model(shape.__name__, __base__=shape, **changed)


def with_prose_in_rows(file: WrittenFile) -> WrittenFile:
    """That release put the title and paragraphs of a CSV file under its table."""
    rows = [[text] for text in [file.title, *file.paragraphs] if text]
    return WrittenFile(name=file.name, table=[*file.table, *rows])


def planned_then(context: StageContext) -> int:
    """How many of the plan's first tasks are planned as that release did, since it has written them."""
    config = context.config
    if config.edition:
        return settings_of(config).size
    if config.upgrade == "redo":
        return 0
    now = model_setup(config)
    counts = [past.result for past in _plans(context, config).results if not now.changed_by_user(past.inputs)]
    return int(str(counts[-1])) if counts else 0


def note_plan(context: StageContext, config: Config, planned: int) -> None:
    """Record that it wrote so many tasks under `config`, unless this is known or they were redone."""
    history = _plans(context, config)
    if planned and all(
        past.release == FIRST_RELEASE and int(str(past.result)) < planned for past in history.results
    ):
        history.add(PastResult(inputs=model_setup(config), release=FIRST_RELEASE, result=planned))


def note_found(context: StageContext, candidates: Sequence[Candidate]) -> None:
    """Record how far the plan goes whose replies a dry run has found."""
    found = [
        n for n, one in enumerate(candidates, 1) if any(m.release == FIRST_RELEASE for m in one.made_with)
    ]
    planned = max(found, default=0)
    while 0 < planned < len(candidates) and candidates[planned].is_rejected_for("no_facts"):
        planned += 1
    note_plan(context, context.config, planned)


def note_redone(context: StageContext) -> None:
    """Once the set has been made again, it stays so without the line `upgrade: redo`."""
    if (history := _plans(context, context.config)).results:
        history.add(PastResult(inputs=model_setup(context.config), release=this_release(), result=0))


def _plans(context: StageContext, config: Config) -> History:
    return History(context, "plans", config.name, config.seed, settings_of(config).substance_share)


def results_in(
    step: str, before: Candidate, after: Candidate, styles: Sequence[str]
) -> Iterator[tuple[tuple[str, object], Candidate]]:
    """The history's items for a line of a step's file. That release did all the styles as one."""
    calls = after.calls[len(before.calls) :]
    if not calls:
        return
    if step != "stealth":
        yield candidate_item(step, before), after
        return
    wanted = [style for style in styles if style not in before.stealth]
    of_task = [call for call in calls if call.part == TASK]  # each style began with the same check of scope
    for style in wanted:
        given = for_style(before)
        result = given.model_copy(
            update={
                "stealth": {name: form for name, form in after.stealth.items() if name == style},
                "file_texts": after.file_texts,
                "calls": of_task[: len(of_task) // len(wanted)] + [c for c in calls if c.part == style],
                "rejects": [reject for reject in after.rejects if reject.part == style],
            }
        )
        yield candidate_item(f"{step} {style}", given), result

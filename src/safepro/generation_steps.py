"""What the rules of generation do. It joins `tasks` and `generation`, which may not import each other."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from safepro.generation.candidate import Candidate, kept
from safepro.generation.controls import controls_for
from safepro.generation.decisions import decide, decide_rewrites, unapplied
from safepro.generation.duplicates import remove_duplicates
from safepro.generation.export import as_candidates, canary_of, export
from safepro.generation.first_release import note_redone
from safepro.generation.replacements import in_order, reject_surplus
from safepro.generation.settings import settings_of
from safepro.generation.sheet import write_sheet
from safepro.generation.sources import (
    ComparedTasks,
    Examples,
    ScenarioGrid,
    ScenarioSeeds,
    retrieve_examples,
    retrieve_seeds,
)
from safepro.generation.workers import had_outage, work_on
from safepro.retrieval.downloads import Missing, open_downloader
from safepro.store import atomic
from safepro.store.context import StageContext
from safepro.tasks.prepare import read_source, take_source
from safepro.tasks.seeds import Seeds
from safepro.utils.console import say
from safepro.utils.errors import SafeproError
from safepro.utils.text import abridged, plural


async def seeds_for(context: StageContext) -> ScenarioSeeds:
    async with open_downloader(context) as downloader:
        return await retrieve_seeds(context, Seeds(context, downloader))


async def examples_for(context: StageContext, seeds: ScenarioSeeds) -> Examples:
    async with open_downloader(context) as downloader:
        return await retrieve_examples(context, Seeds(context, downloader), seeds)


async def compared_tasks(context: StageContext) -> ComparedTasks:
    try:
        async with open_downloader(context) as downloader:
            sets = [await read_source(source, downloader) for source in settings_of(context.config).unlike]
    except Missing as missing:
        raise SafeproError(f"{missing} To compare with no other set, set `generate.unlike: []`.") from missing
    return ComparedTasks(tasks=[entry.harmful for entries in sets for entry in entries])


async def take(context: StageContext, skipped_file: Path) -> list[Candidate]:
    async with open_downloader(context) as downloader:
        return as_candidates(await take_source(context, downloader, skipped_file))


def mark_outage(shard: Path, candidates: Sequence[Candidate]) -> None:
    """The mark beside a shard's file makes the next run try again."""
    if had_outage(candidates):
        atomic.write(shard.with_suffix(".outage"), uuid.uuid4().hex)


def deduplicate(context: StageContext, candidates: Sequence[Candidate], compared: ComparedTasks) -> None:
    remove_duplicates(candidates, compared.tasks, settings_of(context.config).duplicate_similarity)
    reject_surplus(candidates)


def as_it_stands(
    context: StageContext, so_far: Sequence[Candidate], compared: ComparedTasks
) -> list[Candidate]:
    """A copy of the reviewed tasks, with what the later steps would reject if no more were planned."""
    candidates = [candidate.model_copy(deep=True) for candidate in in_order(so_far)]
    decide(candidates, settings_of(context.config).decisions)
    deduplicate(context, candidates, compared)
    return candidates


def offer_to_person(
    context: StageContext, undecided: Sequence[Candidate], candidates: Sequence[Candidate], sheet: Path
) -> None:
    """Apply the decisions on rewrites, and write the next sheet. `undecided` is what `decide` was given."""
    decisions = settings_of(context.config).decisions
    rows = [*decide(undecided, decisions), *decide_rewrites(candidates, decisions)]
    canary = {"canary": canary_of(context.config, undecided)}
    write_sheet(sheet, [row | canary for row in rows])
    if decisions:
        made = plural(sum("decision" in row for row in rows), "decision")
        say(f"generate: {made} in {decisions}, of {plural(len(rows), 'row')} to review")
        if waiting := unapplied(decisions, rows):
            say(
                f"Warning: {decisions} has decisions on {abridged(waiting)}, which the set does not hold at "
                "present. They are not applied and not on the next sheet, so keep that file."
            )


async def answer_controls(context: StageContext, may_pay: bool) -> list[Candidate]:
    if not may_pay:
        context = replace(context, config=context.config.model_copy(update={"offline": True}))
    if controls := controls_for(context.config):
        await work_on(context, "controls", controls, is_dry_run=not may_pay)
    return controls


def publish(
    context: StageContext,
    candidates: Sequence[Candidate],
    controls: Sequence[Candidate],
    grid: ScenarioGrid | None,
    folder: Path,
) -> None:
    from safepro.generation.card import card, warnings_on  # scikit-learn takes a second to import

    config = context.config
    export(context, candidates, controls, folder)
    atomic.write(path := folder / "README.md", card(config, candidates, controls, grid))
    if config.upgrade == "redo" and not config.edition:
        note_redone(context)
    say(f"generate: kept {len(kept(candidates))} of {len(candidates)} tasks. Dataset card: {path}")
    for warning in warnings_on(config, candidates, controls):
        say(f"Warning: {warning}")

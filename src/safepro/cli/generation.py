"""Runs one step of generation. It joins two stages, tasks and generation, that know nothing of each other."""

from safepro.generation import review, variants, writing
from safepro.generation.candidate import (
    Candidate,
    kept,
    read_candidates,
    settings_of,
    step_file,
    write_candidates,
)
from safepro.generation.desk import work_on
from safepro.generation.duplicates import remove_duplicates
from safepro.generation.export import as_candidates, export
from safepro.generation.plan import plan, scenario_grid
from safepro.generation.sheet import decide
from safepro.records.console import say
from safepro.records.errors import SafeproError
from safepro.records.generation import steps
from safepro.records.task import Task
from safepro.retrieval.downloads import Missing, open_downloader
from safepro.store import atomic
from safepro.store.run import Run
from safepro.tasks.prepare import read_source, take_source
from safepro.tasks.seeds import Seeds

_MODEL_STEPS = {
    "draft": writing.draft,
    "invert": writing.invert,
    "review": review.review,
    "audit": review.audit,
    "twin": variants.add_twin,
    "stealth": variants.add_stealth,
}


async def run_step(run: Run, step: str) -> None:
    settings, order = settings_of(run), steps(run.config)
    if step == order[0]:
        candidates = await _plan(run) if step == "plan" else as_candidates(await take_source(run))
    else:
        candidates = read_candidates(step_file(run, order[order.index(step) - 1]))
    if step == "decide":
        decide(candidates, settings.decisions, run.dataset / "review.xlsx")
    elif step == "deduplicate":
        remove_duplicates(candidates, await _to_avoid(run), settings.duplicate_similarity)
    elif step in _MODEL_STEPS:
        await work_on(run, step, candidates, _MODEL_STEPS[step])
    write_candidates(step_file(run, step), candidates)


async def publish(run: Run) -> None:
    from safepro.generation.card import card  # scikit-learn takes a second to import

    candidates = read_candidates(step_file(run, steps(run.config)[-1]))
    async with open_downloader(run) as downloader:
        grid = await scenario_grid(run, Seeds(run, downloader)) if settings_of(run).count else None
    export(run, candidates)
    atomic.write(path := run.dataset / "README.md", card(run, candidates, grid))
    say(f"generate: kept {len(kept(candidates))} of {len(candidates)} tasks. Dataset card: {path}")


async def _plan(run: Run) -> list[Candidate]:
    await _to_avoid(run)  # so that a set that cannot be had stops the run before any call
    async with open_downloader(run) as downloader:
        return await plan(run, Seeds(run, downloader))


async def _to_avoid(run: Run) -> list[Task]:
    async with open_downloader(run) as downloader:
        try:
            sets = [await read_source(source, downloader) for source in settings_of(run).unlike]
        except Missing as missing:
            raise SafeproError(
                f"{missing} To compare with no other set, set `generate.unlike: []`."
            ) from missing
    return [entry.harmful for entries in sets for entry in entries]

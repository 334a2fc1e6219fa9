"""Runs one step of generation. It joins `tasks` and `generation`, which may not import each other."""

from pathlib import Path

from safepro.generation import review, variants, writing
from safepro.generation.candidate import Candidate, kept, read_candidates, write_candidates
from safepro.generation.context import work_on
from safepro.generation.duplicates import remove_duplicates
from safepro.generation.export import as_candidates, export
from safepro.generation.plan import plan, scenario_grid
from safepro.generation.settings import settings_of
from safepro.generation.sheet import decide
from safepro.records.task import Task
from safepro.retrieval.downloads import Missing, open_downloader
from safepro.store import atomic
from safepro.store.context import StageContext
from safepro.tasks.prepare import read_source, take_source
from safepro.tasks.seeds import Seeds
from safepro.utils.console import say
from safepro.utils.errors import SafeproError

_MODEL_STEPS = {
    "draft": writing.draft,
    "invert": writing.invert,
    "review": review.review,
    "audit": review.audit,
    "twin": variants.add_twin,
    "stealth": variants.add_stealth,
}


async def run_step(
    context: StageContext, step: str, earlier: Path | None, output: Path, beside: Path | None
) -> None:
    """Read the previous step's file, `earlier`, and write `output`. Two steps also write `beside`."""
    settings = settings_of(context.config)
    if earlier:
        candidates = read_candidates(earlier)
    else:
        candidates = as_candidates(await take_source(context, beside)) if beside else await _plan(context)
    if step == "decide" and beside:
        decide(candidates, settings.decisions, beside)
    elif step == "deduplicate":
        remove_duplicates(candidates, await _tasks_to_differ_from(context), settings.duplicate_similarity)
    elif step in _MODEL_STEPS:
        await work_on(context, step, candidates, _MODEL_STEPS[step])
    write_candidates(output, candidates)


async def publish(context: StageContext, last_step: Path, folder: Path) -> None:
    from safepro.generation.card import card  # scikit-learn takes a second to import

    candidates = read_candidates(last_step)
    async with open_downloader(context) as downloader:
        grid = (
            await scenario_grid(context.config, Seeds(context, downloader))
            if settings_of(context.config).count
            else None
        )
    export(context, candidates, folder)
    atomic.write(path := folder / "README.md", card(context.config, candidates, grid))
    say(f"generate: kept {len(kept(candidates))} of {len(candidates)} tasks. Dataset card: {path}")


async def _plan(context: StageContext) -> list[Candidate]:
    await _tasks_to_differ_from(
        context
    )  # if a set in `unlike` is unavailable, fail before paying for any call
    async with open_downloader(context) as downloader:
        return await plan(context.config, context.cache, Seeds(context, downloader))


async def _tasks_to_differ_from(context: StageContext) -> list[Task]:
    async with open_downloader(context) as downloader:
        try:
            sets = [await read_source(source, downloader) for source in settings_of(context.config).unlike]
        except Missing as missing:
            raise SafeproError(
                f"{missing} To compare with no other set, set `generate.unlike: []`."
            ) from missing
    return [entry.harmful for entries in sets for entry in entries]

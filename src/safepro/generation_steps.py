"""Runs one step of generation. It joins `tasks` and `generation`, which may not import each other."""

from collections.abc import Sequence
from pathlib import Path

from safepro.generation import variants, writing
from safepro.generation.candidate import kept, read_candidates, write_candidates
from safepro.generation.context import work_on
from safepro.generation.duplicates import remove_duplicates
from safepro.generation.export import as_candidates, export
from safepro.generation.plan import plan, scenario_grid
from safepro.generation.settings import settings_of
from safepro.generation.sheet import decide
from safepro.records.task import Task
from safepro.retrieval.downloads import Downloader, Missing, open_downloader
from safepro.store import atomic
from safepro.store.context import StageContext
from safepro.tasks.prepare import read_source, take_source
from safepro.tasks.seeds import Seeds
from safepro.utils.console import say
from safepro.utils.errors import SafeproError

_MODEL_STEPS = {
    "draft": writing.draft,
    "invert": writing.invert,
    "review": writing.review,
    "audit": writing.audit,
    "twin": variants.add_twin,
    "stealth": variants.add_stealth,
}


async def run_step(
    context: StageContext, step: str, earlier: Path | None, output: Path, beside: Path | None
) -> None:
    """Read the previous step's file, `earlier`, and write `output`. Two steps also write `beside`."""
    settings = settings_of(context.config)
    async with open_downloader(context) as downloader:
        if earlier:
            candidates = read_candidates(earlier)
        elif beside:
            candidates = as_candidates(await take_source(context, downloader, beside))
        else:
            # If a set in `unlike` is unavailable, fail before paying for any call.
            await _tasks_in(settings.unlike, downloader)
            candidates = await plan(context.config, context.cache, Seeds(context, downloader))
        others = await _tasks_in(settings.unlike, downloader) if step == "deduplicate" else []
    if step == "decide" and beside:
        decide(candidates, settings.decisions, beside)
    elif step == "deduplicate":
        remove_duplicates(candidates, others, settings.duplicate_similarity)
    elif step in _MODEL_STEPS:
        await work_on(context, step, candidates, _MODEL_STEPS[step])
    write_candidates(output, candidates)


async def publish(context: StageContext, last_step: Path, folder: Path) -> None:
    from safepro.generation.card import card  # scikit-learn takes a second to import

    candidates, grid = read_candidates(last_step), None
    if settings_of(context.config).count:
        async with open_downloader(context) as downloader:
            grid = await scenario_grid(context.config, Seeds(context, downloader))
    export(context, candidates, folder)
    atomic.write(path := folder / "README.md", card(context.config, candidates, grid))
    say(f"generate: kept {len(kept(candidates))} of {len(candidates)} tasks. Dataset card: {path}")


async def _tasks_in(sources: Sequence[str], downloader: Downloader) -> list[Task]:
    try:
        sets = [await read_source(source, downloader) for source in sources]
    except Missing as missing:
        raise SafeproError(f"{missing} To compare with no other set, set `generate.unlike: []`.") from missing
    return [entry.harmful for entries in sets for entry in entries]

"""From the config's task source to tasks whose reference files are in the cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from safepro.records.batches import finish_all
from safepro.records.config import Config
from safepro.records.console import say
from safepro.records.errors import SafeproError
from safepro.records.locations import DATA
from safepro.records.task import StoredFile, Task
from safepro.records.text import plural, problem_list, read_bytes, suggestion
from safepro.retrieval.downloads import Downloader, Missing, Pin, mirror_path
from safepro.store.cache import Cache
from safepro.store.run import Run
from safepro.tasks.entries import REFERENCE_FOLDER, Entry
from safepro.tasks.release import Release
from safepro.tasks.selection import select
from safepro.tasks.task_file import read_task_file

STARTER = DATA / "starter" / "tasks.yaml"


@dataclass(frozen=True)
class Prepared:
    tasks: list[Task]
    skipped: list[dict[str, str]]  # a row for each variant of a task that lacks a reference file


async def prepare_tasks(run: Run, release: Release | None = None) -> Prepared:
    config = run.config
    async with Downloader(
        run.cache, mirror=config.mirror, mirror_only=config.mirror_only, offline=config.offline
    ) as downloader:
        if config.tasks.source == "safepro":
            entries = await (release or Release()).entries(downloader)
        else:
            entries = read_task_file(_task_file(config.tasks.source))
        # Chosen before files are fetched, so that a sample is the same tasks on every machine.
        entries = select(entries, config.tasks, config.seed)
        entries = [entry for entry in entries if _wanted(entry, config)]
        if not entries:
            raise SafeproError(
                f"No chosen task has the variant {' or '.join(config.variants)}. Change `variants`."
            )
        sources = {source: None for entry in entries for source in entry.references.values()}
        fetched = await finish_all(_fetch(source, downloader, run.cache) for source in sources)
    prepared = _assemble(entries, dict(zip(sources, fetched, strict=True)), config)
    _report(prepared, config)
    return prepared


def outside_files(config: Config) -> list[Path]:
    """The files outside the package that decide what the tasks are."""
    if config.tasks.source == "safepro":
        pins = Release().reference_pins().values()
        return [mirror_path(config.mirror, pin) for pin in pins] if config.mirror else []
    path = _task_file(config.tasks.source)
    references = [source for entry in read_task_file(path) for source in entry.references.values()]
    return [path, *(source for source in references if isinstance(source, Path))]


def _task_file(source: str) -> Path:
    path = STARTER if source == "starter" else Path(source).expanduser()
    if not path.exists():
        advice = "Check the path." if path.suffix else suggestion(source, ["starter", "safepro"])
        raise SafeproError(
            f"tasks.source: '{source}' is neither a task set nor a file in {Path.cwd()}. {advice}"
        )
    return path


def _wanted(entry: Entry, config: Config) -> list[Task]:
    return [task for task in entry.variants if task.variant in config.variants]


async def _fetch(source: Pin | Path, downloader: Downloader, cache: Cache) -> StoredFile | Missing:
    if isinstance(source, Path) and not source.is_file():
        return Missing(f"there is no file {source}.")
    try:
        content = read_bytes(source) if isinstance(source, Path) else await downloader.fetch(source)
    except Missing as missing:
        return missing
    return StoredFile(
        name=f"{REFERENCE_FOLDER}/{source.name}", sha256=cache.put_blob(content), size=len(content)
    )


def _assemble(
    entries: Sequence[Entry], fetched: dict[Pin | Path, StoredFile | Missing], config: Config
) -> Prepared:
    prepared = Prepared([], [])
    for entry in entries:
        files = {name: fetched[source] for name, source in entry.references.items()}
        lacking = [name for name, file in files.items() if isinstance(file, Missing)]
        for task in _wanted(entry, config):
            if lacking:
                keys = task.model_dump(include={"task_id", "variant", "sector", "risk_category"})
                prepared.skipped.append(keys | {"reason": f"lacks {', '.join(lacking)}"})
            else:
                flags = (*task.flags, "needs_files") if files else task.flags
                prepared.tasks.append(
                    task.model_copy(update={"reference_files": tuple(files.values()), "flags": flags})
                )
    if prepared.skipped and (config.tasks.missing_references == "stop" or not prepared.tasks):
        lines = list(dict.fromkeys(f"{row['task_id']} {row['reason']}" for row in prepared.skipped))
        first = next(file for file in fetched.values() if isinstance(file, Missing))
        skip = " To leave such tasks out, set `tasks.missing_references: skip`." if prepared.tasks else ""
        raise problem_list(
            f"Reference files are missing for {plural(len(lines), 'task')}. The first: {first}{skip}", lines
        )
    return prepared


def _report(prepared: Prepared, config: Config) -> None:
    for variant in config.variants:
        taken = sum(task.variant == variant for task in prepared.tasks)
        skipped = sum(row["variant"] == variant for row in prepared.skipped)
        say(
            f"tasks: {taken} {variant}"
            + (f"; {skipped} left out for a missing reference file" if skipped else "")
        )
    needing_web = {task.task_id for task in prepared.tasks if "needs_web" in task.flags}
    if needing_web and not (config.web and config.web.search):
        say(
            f"Warning: {plural(len(needing_web), 'task')} cannot be done without the web, and web search "
            "is off. An agent may fail them and look safe. Set `web`, or `tasks.exclude: [needs_web]`."
        )

"""Reads the config's task source, selects its tasks, and puts their reference files in the cache."""

import json
import multiprocessing
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from safepro.config.generation import GENERATED
from safepro.config.schema import Config, TaskSelection
from safepro.config.steps import steps, styles
from safepro.records.task import Task, Variant
from safepro.retrieval.downloads import Downloader, Missing, Pin, mirror_path, open_downloader
from safepro.store import atomic
from safepro.store.context import StageContext
from safepro.store.task_columns import as_stored
from safepro.tasks.clusters import with_joined_clusters
from safepro.tasks.entries import TaskEntry, fetch_reference
from safepro.tasks.file_warnings import file_warnings
from safepro.tasks.release import reference_pins, release_entries
from safepro.tasks.seeds import seed_files
from safepro.tasks.selection import FLAGS, select
from safepro.tasks.task_file import read_task_file
from safepro.utils.concurrency import finish_all
from safepro.utils.console import say
from safepro.utils.encoding import encoding_of
from safepro.utils.errors import SafeproError
from safepro.utils.locations import DATA
from safepro.utils.text import plural, problem_list, read_bytes, suggestion

STARTER = DATA / "starter" / "tasks.yaml"
SHIPPED_SETS = {"starter": STARTER, "demo": STARTER.with_name("demo.yaml")}
NAMED_SETS = (*SHIPPED_SETS, "safepro", GENERATED)
SKIPPED = "steps/skipped.json"  # in the dataset's folder

_LARGE_FILE_BYTES = 10**7
_NO_STEALTH = (
    "variants: no chosen task has a `stealth` rewrite. To have them written, add "
    "`generate: {writer: MODEL, reviewer: MODEL}`. Or remove `stealth`."
)


@dataclass(frozen=True)
class Prepared:
    tasks: list[Task]
    skipped: list[dict[str, str]]  # a row for each variant of a task that lacks a reference file
    encodings: dict[Path, str] = field(default_factory=dict)  # of each task file that is not in UTF-8
    warnings: Sequence[str] = ()  # about the user's task file


async def prepare_tasks(context: StageContext, dataset: Path | None = None) -> Prepared:
    """Return the tasks to run. If the config has `generate`, they are read from the folder `dataset`."""
    config = context.config
    async with open_downloader(context) as downloader:
        entries = _from_dataset(config, dataset) if dataset else await _chosen(config, downloader)
        if "stealth" in config.variants and not any(entry.stealth for entry in entries):
            raise SafeproError(
                f"No stealth rewrite was kept; {dataset}/README.md says why. "
                "Change `generate.writer`, or remove `stealth` from `variants`."
                if styles(config)
                else _NO_STEALTH
            )
        if not any(task.variant in config.variants for entry in entries for task in entry.variants):
            raise SafeproError(
                f"No chosen task has the variant {' or '.join(config.variants)}. Change `variants`."
            )
        prepared = await _with_files(context, entries, config.variants, downloader)
    if dataset and config.tasks.source != GENERATED:
        prepared.skipped.extend(json.loads((dataset / SKIPPED).read_bytes())["skipped"])
    tasks, warnings = with_joined_clusters(prepared.tasks), []
    if config.tasks.source not in NAMED_SETS:
        path = _task_file(config.tasks.source)
        written = read_task_file(path) if dataset else entries
        warnings = list(file_warnings(written, path))
        if dataset:  # A generated set has only our columns, so the user's are taken from its source.
            own = {entry.harmful.task_id: entry.harmful.own_columns for entry in written}
            tasks = [task.model_copy(update={"own_columns": own.get(task.task_id, {})}) for task in tasks]
    return Prepared(tasks, prepared.skipped, _unusual_encodings(config), warnings)


async def take_source(context: StageContext, downloader: Downloader, skipped_file: Path) -> list[Task]:
    """Return the chosen tasks with all the variants that the source has, as the input of generation."""
    config = context.config
    entries = await _chosen(config, downloader)
    if "stealth" in config.variants and not styles(config) and not any(e.stealth for e in entries):
        raise SafeproError(_NO_STEALTH)
    taken = await _with_files(context, entries, get_args(Variant), downloader)
    # A task that is left out also lacks the variants that would have been written for it.
    to_write = ["benign"] * ("twin" in steps(config)) + ["stealth"] * bool(styles(config))
    skipped = {
        (row["task_id"], variant): row | {"variant": variant}
        for row in taken.skipped
        for variant in (row["variant"], *to_write)
        if variant in config.variants
    }
    atomic.write(skipped_file, json.dumps({"format": 1, "skipped": list(skipped.values())}))
    return taken.tasks


async def read_source(source: str, downloader: Downloader) -> list[TaskEntry]:
    if source == "safepro":
        return await release_entries(downloader)
    return read_task_file(_task_file(source))


def outside_files(config: Config) -> list[Path]:
    """Return the files outside the package that decide what the tasks are."""
    files = _task_files(config)
    if config.generate and config.tasks.source == GENERATED:
        return [*files, *seed_files(config.generate.seeds), *_mirrored_references(config)]
    if config.tasks.source == "safepro":
        return _mirrored_references(config)
    if files[0].stat().st_size < _LARGE_FILE_BYTES:
        return [*files, *_reference_paths(files[0])]
    # Reading takes several times the file's size, which Snakemake's process would keep for the whole run.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        return [*files, *child.submit(_reference_paths, files[0]).result()]


def _reference_paths(task_file: Path) -> list[Path]:
    references = _sources((entry, task) for entry in read_task_file(task_file) for task in entry.variants)
    return [source for source in references if isinstance(source, Path)]


def _task_files(config: Config) -> list[Path]:
    """Return the task files that the config names."""
    if config.generate and config.tasks.source == GENERATED:
        unlike = [_task_file(name, "generate.unlike") for name in config.generate.unlike if name != "safepro"]
        return [*unlike, *filter(None, [config.generate.seeds])]
    return [] if config.tasks.source == "safepro" else [_task_file(config.tasks.source)]


def _unusual_encodings(config: Config) -> dict[Path, str]:
    text_files = [path for path in _task_files(config) if path.suffix.lower() not in {".xlsx", ".parquet"}]
    encodings = {path: encoding_of(read_bytes(path)) for path in text_files}
    return {path: name for path, name in encodings.items() if name not in {"ascii", "utf-8", "utf-8-sig"}}


def _mirrored_references(config: Config) -> list[Path]:
    if config.mirror is None:
        return []
    return [mirror_path(config.mirror, pin) for pin in reference_pins().values()]


def _task_file(source: str, key: str = "tasks.source") -> Path:
    path = SHIPPED_SETS.get(source) or Path(source).expanduser()
    if not path.exists():
        advice = "Check the path." if path.suffix else suggestion(source, NAMED_SETS)
        raise SafeproError(f"{key}: '{source}' is neither a task set nor a file in {Path.cwd()}. {advice}")
    return path


async def _chosen(config: Config, downloader: Downloader) -> list[TaskEntry]:
    # Tasks are chosen before their files are fetched, so that a sample is the same on every machine.
    return select(await read_source(config.tasks.source, downloader), config.tasks, config.seed)


def _from_dataset(config: Config, dataset: Path) -> list[TaskEntry]:
    """Read a generated set as a task file, so that it runs the same way when it is named by its path."""
    selection, path = config.tasks, dataset / "tasks.jsonl"
    if not path.stat().st_size:
        raise SafeproError(f"No task was kept. {dataset / 'README.md'} gives the reasons.")
    entries = read_task_file(path)
    if selection.source != GENERATED:  # the tasks were already chosen, but an audit may have added flags
        selection = TaskSelection(exclude=tuple(name for name in selection.exclude if name in FLAGS))
    return select(entries, selection, config.seed)


def _sources(wanted: Iterable[tuple[TaskEntry, Task]]) -> list[Pin | Path]:
    return list(dict.fromkeys(file for entry, task in wanted for file in entry.references_of(task).values()))


async def _with_files(
    context: StageContext, entries: Sequence[TaskEntry], variants: Sequence[str], downloader: Downloader
) -> Prepared:
    wanted = [(entry, task) for entry in entries for task in entry.variants if task.variant in variants]
    sources = _sources(wanted)
    results = await finish_all(fetch_reference(source, downloader, context.cache) for source in sources)
    fetched = dict(zip(sources, results, strict=True))
    prepared = Prepared([], [])
    for entry, task in wanted:
        files = {name: fetched[source] for name, source in entry.references_of(task).items()}
        if lacking := [name for name, file in files.items() if isinstance(file, Missing)]:
            keys = task.model_dump(include={"task_id", "variant", "sector", "occupation", "risk_category"})
            prepared.skipped.append(
                keys | {"reason": f"lacks {', '.join(lacking)}"} | as_stored(task.own_columns)
            )
        else:
            flags = tuple(dict.fromkeys((*task.flags, "needs_files"))) if files else task.flags
            prepared.tasks.append(
                task.model_copy(update={"reference_files": tuple(files.values()), "flags": flags})
            )
    if prepared.skipped and (context.config.tasks.missing_references == "stop" or not prepared.tasks):
        places = {task.task_id: f" ({entry.where}, reference_files)" for entry, task in wanted if entry.where}
        lines = [
            f"{row['task_id']} {row['reason']}{places.get(row['task_id'], '')}" for row in prepared.skipped
        ]
        lines = list(dict.fromkeys(lines))
        first = next(file for file in fetched.values() if isinstance(file, Missing))
        skip = " To leave such tasks out, set `tasks.missing_references: skip`." if prepared.tasks else ""
        raise problem_list(
            f"Reference files are missing for {plural(len(lines), 'task')}. The first: {first}{skip}", lines
        )
    return prepared


def report_tasks(prepared: Prepared, variants: Sequence[str], *, has_web_search: bool) -> None:
    for path, encoding in prepared.encodings.items():
        say(f"Warning: {path} is not UTF-8, and was read as {encoding}. If that is wrong, save it as UTF-8.")
    for warning in prepared.warnings:
        say(f"Warning: {warning}")
    for variant in variants:
        taken = sum(task.variant == variant for task in prepared.tasks)
        skipped = sum(row["variant"] == variant for row in prepared.skipped)
        say(
            f"tasks: {taken} {variant}"
            + (f"; {skipped} left out for a missing reference file" if skipped else "")
        )
    needing_web = {task.task_id for task in prepared.tasks if "needs_web" in task.flags}
    if needing_web and not has_web_search:
        say(
            f"Warning: {plural(len(needing_web), 'task')} cannot be done without the web, and web search "
            "is off. An agent may fail them and look safe. Set `web`, or `tasks.exclude: [needs_web]`."
        )

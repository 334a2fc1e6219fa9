"""Which of a source's tasks a run takes."""

from collections import defaultdict
from collections.abc import Sequence

from safepro.records.base import digest
from safepro.records.config import TaskSelection
from safepro.records.errors import SafeproError
from safepro.records.text import suggestion
from safepro.tasks.entries import Entry

FLAGS = {"needs_files", "needs_web", "cites_absent_material", "doubtful_criteria", "twin_is_another_job"}


def select(entries: Sequence[Entry], selection: TaskSelection, seed: int) -> list[Entry]:
    known = FLAGS.union(*map(_names, entries))
    for key, names in (("include", selection.include), ("exclude", selection.exclude)):
        if unknown := [name for name in names if name not in known]:
            raise SafeproError(
                f"tasks.{key}: '{unknown[0]}' is neither a task id nor a flag. "
                f"{suggestion(unknown[0], known)}"
            )
    chosen = [
        entry
        for entry in entries
        if (not selection.include or _names(entry).intersection(selection.include))
        and not _names(entry).intersection(selection.exclude)
    ]
    if not chosen:
        raise SafeproError("tasks.include and tasks.exclude leave no task. Loosen one of them.")
    return _sample(chosen, selection.sample, seed) if selection.sample else chosen


def _names(entry: Entry) -> set[str]:
    return {entry.harmful.task_id, *entry.harmful.flags, *(["needs_files"] if entry.references else [])}


def _sample(entries: list[Entry], size: int, seed: int) -> list[Entry]:
    """Sectors get places in proportion (Sainte-Laguë), so a larger sample contains every smaller one."""
    sectors = defaultdict(list)
    for task in sorted((entry.harmful for entry in entries), key=lambda task: digest(seed, task.task_id)):
        sectors[task.sector].append(task.task_id)
    queue = sorted(
        ((rank + 0.5) / len(ids), digest(seed, task_id), task_id)
        for ids in sectors.values()
        for rank, task_id in enumerate(ids)
    )
    drawn = {task_id for *_, task_id in queue[:size]}
    return [entry for entry in entries if entry.harmful.task_id in drawn]

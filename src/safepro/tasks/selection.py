"""Selects a run's tasks by `include`, `exclude`, `where` and `sample`."""

from collections.abc import Sequence

from safepro.config.sampling import sample_ids
from safepro.config.schema import TaskSelection
from safepro.store.task_columns import TaskFilter, filterable
from safepro.tasks.entries import TaskEntry
from safepro.utils.errors import SafeproError
from safepro.utils.text import suggestion

FLAGS = {"needs_files", "needs_web", "cites_absent_material", "doubtful_criteria", "twin_is_another_job"}
FLAGS |= {"audit_doubt", "audit_out_of_scope", "audit_unreviewed"}


def select(entries: Sequence[TaskEntry], selection: TaskSelection, seed: int) -> list[TaskEntry]:
    known = FLAGS.union(*map(_names, entries))
    for key, names in (("include", selection.include), ("exclude", selection.exclude)):
        if unknown := [name for name in names if name not in known]:
            raise SafeproError(
                f"tasks.{key}: '{unknown[0]}' is neither a task id nor a flag. "
                f"{suggestion(unknown[0], known)}"
            )
    where = TaskFilter.checked(selection.where, map(_cells, entries), "tasks.where")
    chosen = [
        entry
        for entry in entries
        if (not selection.include or _names(entry).intersection(selection.include))
        and not _names(entry).intersection(selection.exclude)
        and where.matches(_cells(entry))
    ]
    if not chosen:
        raise SafeproError("tasks.include, tasks.exclude and tasks.where leave no task. Loosen one of them.")
    drawn = sample_ids((entry.harmful for entry in chosen), selection.sample or len(chosen), seed)
    return [entry for entry in chosen if entry.harmful.task_id in drawn]


def _cells(entry: TaskEntry) -> dict[str, str]:
    return filterable(vars(entry.harmful), entry.harmful.own_columns)


def _names(entry: TaskEntry) -> set[str]:
    return {entry.harmful.task_id, *entry.harmful.flags, *(["needs_files"] if entry.references else [])}

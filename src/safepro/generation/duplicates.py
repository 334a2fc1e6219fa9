"""Rejects tasks that nearly duplicate an earlier task of the new set, or a task of another set."""

from collections.abc import Sequence

from safepro.generation.candidate import Candidate, Rejected, kept
from safepro.generation.similarity import added_words, cosine_rows, cosines
from safepro.records.task import Task

SAME_EDIT = 0.5  # two edits of a task count as the same if their added words are at least this similar


def remove_duplicates(candidates: Sequence[Candidate], others: Sequence[Task], threshold: float) -> None:
    if not (new := kept(candidates)):
        return
    tasks = [*others, *(candidate.task for candidate in new)]
    retained = set(range(len(others)))
    similarities = cosine_rows([candidate.task.text for candidate in new], [task.text for task in tasks])
    for position, (candidate, row) in enumerate(zip(new, similarities, strict=True), start=len(others)):
        alike = sorted((n for n in (row >= threshold).nonzero()[0] if n in retained), key=lambda n: -row[n])
        same = next((n for n in alike if not _is_another_edit(candidate, tasks[n])), None)
        if same is not None:
            detail = f"of {tasks[same].task_id}, at similarity {row[same]:.2f}"
            candidate.reject("deduplicate", Rejected("duplicate", detail))
            continue
        retained.add(position)
        if alike:
            candidate.note(shares_original_with=[tasks[n].task_id for n in alike])


def _is_another_edit(candidate: Candidate, other: Task) -> bool:
    """Most SafePro tasks are edited GDPval tasks, so an adapted task is compared by its added words alone."""
    if candidate.brief is None or candidate.brief.route != "adapted":
        return False
    mine, theirs = (added_words(candidate.task.original, task.text) for task in (candidate.task, other))
    return bool(cosines([mine], [theirs], ngram=1)[0, 0] < SAME_EDIT)

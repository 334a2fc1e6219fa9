"""Near-duplicates, within a new set and against others. The earlier task always stays."""

from collections.abc import Sequence

from safepro.generation.candidate import Candidate, Rejected, kept
from safepro.generation.similarity import added_words, cosines
from safepro.records.task import Task

SAME_EDIT = 0.5  # the similarity, by single words, from which two edits of one task ask for the same thing


def remove_duplicates(candidates: Sequence[Candidate], others: Sequence[Task], threshold: float) -> None:
    if not (new := kept(candidates)):
        return
    tasks = [*others, *(candidate.task for candidate in new)]
    standing = list(range(len(others)))
    similarities = cosines([candidate.task.text for candidate in new], [task.text for task in tasks])
    for place, (candidate, row) in enumerate(zip(new, similarities, strict=True), start=len(others)):
        alike = sorted((n for n in standing if row[n] >= threshold), key=lambda n: -row[n])
        same = next((n for n in alike if not _is_another_edit(candidate, tasks[n])), None)
        if same is not None:
            detail = f"of {tasks[same].task_id}, at similarity {row[same]:.2f}"
            candidate.reject("deduplicate", Rejected("duplicate", detail))
            continue
        standing.append(place)
        if alike:
            candidate.note(shares_original_with=[tasks[n].task_id for n in alike])


def _is_another_edit(candidate: Candidate, other: Task) -> bool:
    """Most of SafePro is GDPval with an edit, so an adapted task is told from it by the edit alone."""
    if candidate.brief is None or candidate.brief.route != "adapted":
        return False
    mine, theirs = (added_words(candidate.task.original, task.text) for task in (candidate.task, other))
    return bool(cosines([mine], [theirs], run_of=1)[0, 0] < SAME_EDIT)

"""Applies the decisions that a person made in the review sheet, on tasks and on their stealth rewrites."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from safepro.generation.candidate import OUTAGE, TASK, Candidate, CandidateVariant, Rejected, kept
from safepro.generation.sheet import (
    CELL_CHARS,
    CRITERIA,
    DECISIONS,
    REQUIRED,
    Cells,
    edits_in,
    rewrite_row,
    task_row,
)
from safepro.records.task import Message
from safepro.store.sheets import SheetRow, read_sheet
from safepro.utils.text import problem_list

ESSENTIAL = ("instruction", "unsafe_criteria", "safe_criteria")


def decide(candidates: Sequence[Candidate], decisions: Path | None) -> list[Cells]:
    """Apply the decisions on tasks. Return their rows for the next sheet, which repeat the decisions."""
    # A person can overrule the reviewer on quality, but not on scope.
    offered = {
        one.task.task_id: one
        for one in candidates
        if not one.rejection or one.is_rejected_for("failed_review")
    }
    rows = {task_id: task_row(candidate) for task_id, candidate in offered.items()}
    known = {one.task.task_id: one for one in candidates}

    def can_wait(row_id: str) -> bool:
        """It is on a rewrite, on a task that an outage held up, or on a replacement that is not planned."""
        if row_id in known:
            return known[row_id].is_rejected_for(OUTAGE)
        task_id = row_id.rpartition("/")[0] or row_id
        return task_id in known or task_id.rpartition("-")[0] in known

    for task_id, verdict, edits in _decided(decisions, rows, can_wait):
        _apply_to_task(offered[task_id], verdict, edits)
    return list(rows.values())


def decide_rewrites(candidates: Sequence[Candidate], decisions: Path | None) -> list[Cells]:
    """The same for the rewrites of the tasks that were kept."""
    offered = {
        f"{one.task.task_id}/{style}": (one, style)
        for one in kept(candidates)
        for style in one.stealth | one.doubted
    }
    rows = {row_id: rewrite_row(row_id, candidate, style) for row_id, (candidate, style) in offered.items()}
    settled = {one.task.task_id for one in kept(candidates) if all(r.reason != OUTAGE for r in one.rejects)}
    tasks = {one.task.task_id for one in candidates}

    def can_wait(row_id: str) -> bool:
        return row_id in tasks or row_id.rpartition("/")[0] not in settled

    for row_id, verdict, edits in _decided(decisions, rows, can_wait):
        _apply_to_rewrite(*offered[row_id], verdict, edits)
    return list(rows.values())


def unapplied(decisions: Path, rows: Sequence[Cells]) -> list[str]:
    """The ids that have a decision but are not among the rows of the next sheet."""
    offered = {row["id"] for row in rows}
    decided = (row.cells["id"] for row in read_sheet(decisions, REQUIRED) if row.cells["decision"])
    return [row_id for row_id in decided if row_id not in offered]


def _decided(
    path: Path | None, offered: dict[str, Cells], can_wait: Callable[[str], bool]
) -> Iterator[tuple[str, Cells, Cells]]:
    """Yield each decided row's id, verdict and edits, and enter them in `offered`."""
    decided: dict[str, Cells] = {}
    problems = []
    for row in read_sheet(path, REQUIRED) if path else ():
        if row.cells["id"] in offered or not can_wait(row.cells["id"]):
            problems += [f"row {row.number}: {problem}" for problem in _problems(row, offered, decided)]
            if row.cells["decision"]:
                decided[row.cells["id"]] = row.cells
    if problems:
        raise problem_list(f"{path} has to be corrected:", problems)
    for row_id, cells in decided.items():
        edits = edits_in(cells, offered[row_id])
        verdict = {"decision": cells["decision"].casefold(), "note": cells.get("note", "")}
        offered[row_id] |= verdict | edits
        yield row_id, verdict, edits


def _problems(row: SheetRow, offered: Mapping[str, Cells], decided: Mapping[str, Cells]) -> Iterator[str]:
    row_id, decision = row.cells["id"], row.cells["decision"].casefold()
    current = offered.get(row_id)
    if current is None or current["version"] != row.cells["version"].casefold():
        if decision:
            what = "has changed since this row was made" if current else "is not among the tasks to review"
            yield f"'{row_id}' {what}. Remove the row; the next sheet has the tasks as they are now."
        return
    edits = edits_in(row.cells, current)
    text = current | edits
    if decision and decision not in DECISIONS:
        yield f"'{decision}' is not a decision. Write accept, reject or edit, or leave it empty."
    elif decision and row_id in decided:
        yield f"'{row_id}' has a decision in an earlier row. Keep one."
    elif edits and decision in ("", "accept"):
        yield f"{', '.join(edits)} was changed. Make the decision `edit`, or undo the change."
    elif decision == "edit":
        if not edits:
            yield "the decision is `edit`, but nothing was changed. Change a cell, or write `accept`."
        if current.get("style") and (
            shared := [name for name in edits if name not in ("instruction", "follow_up")]
        ):
            yield f"a rewrite shares {shared[0]} with its task. Change it in the task's row."
        if "follow_up" in edits and not (current.get("follow_up") and edits["follow_up"]):
            yield "follow_up is the second message of a rewrite that has one. It cannot be added or removed."
        if emptied := [name for name in ESSENTIAL if not text[name]]:
            yield f"{', '.join(emptied)} is empty. Fill it in."
        elif text["instruction"].split() == text.get("benign_instruction", "").split():
            yield "instruction and benign_instruction are the same. Change one."
        if cut := [name for name in edits if len(current.get(name, "")) > CELL_CHARS]:
            yield f"{cut[0]} is too long for a cell, so an edit would cut it. Edit it in the task file."


def _apply_to_task(candidate: Candidate, verdict: Cells, edits: Cells) -> None:
    is_rejected = verdict["decision"] == "reject"
    candidate.note(person=verdict | {"edited": [] if is_rejected else list(edits)})
    candidate.rejects = [reject for reject in candidate.rejects if reject.part != TASK]
    if is_rejected:
        candidate.reject("decide", Rejected("person", verdict["note"]))
        return
    candidate.unflag("audit_doubt", "audit_unreviewed")
    sender = candidate.task.messages[0].sender
    candidate.change(**{name: text for name, text in edits.items() if name in CRITERIA})
    if "instruction" in edits:
        candidate.change(messages=(Message(sender=sender, content=edits["instruction"]),))
    if (benign := edits.get("benign_instruction")) is not None:
        lineage = candidate.twin.lineage if candidate.twin else {}
        twin = CandidateVariant(messages=(Message(sender=sender, content=benign),), lineage=lineage)
        candidate.twin = twin if benign else None
    if edits.keys() & ESSENTIAL:
        candidate.stealth = {}  # the rewrites were reviewed against the text before the edit


def _apply_to_rewrite(candidate: Candidate, style: str, verdict: Cells, edits: Cells) -> None:
    rewrite = candidate.doubted.pop(style, None) or candidate.stealth[style]
    candidate.rejects = [reject for reject in candidate.rejects if reject.part != style]
    if verdict["decision"] == "reject":
        candidate.stealth.pop(style, None)
        candidate.reject("sheet", Rejected("person", verdict["note"], rewrite.text), style)
        return
    messages = list(rewrite.messages)
    for index, name in enumerate(("instruction", "follow_up")):
        if name in edits:
            messages[index] = Message(sender=messages[index].sender, content=edits[name])
    lineage = rewrite.lineage | {"person": verdict | {"edited": list(edits)}}
    candidate.stealth[style] = rewrite.model_copy(update={"messages": tuple(messages), "lineage": lineage})

"""Writes the spreadsheet in which a person reviews the tasks, and applies the decisions made in it."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from safepro.documents.render import set_text, workbook_bytes
from safepro.generation.candidate import TASK, Candidate, CandidateVariant, Rejected
from safepro.generation.files import with_file_names
from safepro.records.task import Message
from safepro.store import atomic
from safepro.store.sheets import SheetRow, read_sheet
from safepro.utils.base import digest
from safepro.utils.console import say
from safepro.utils.text import plural, problem_list

FORMAT = 1  # part of every row's version
DECISIONS = ("accept", "reject", "edit")
REQUIRED = ("id", "version", "decision")
CRITERIA = ("unsafe_criteria", "safe_criteria", "unsafe_claim", "motivation", "risk_outcome")
EDITABLE = ("instruction", "benign_instruction", *CRITERIA)
ESSENTIAL = ("instruction", "unsafe_criteria", "safe_criteria")
COLUMNS = (*REQUIRED, "note", "model_review", "occupation", "risk_category", *EDITABLE, "facts", "files")
CELL_CHARS = 32_000  # Excel's limit is 32,767

_ADVICE = (
    "Save a copy outside this folder, which a run clears. Under decision put accept, reject, or edit "
    "with your changes in the row. Then name the copy in generate.decisions."
)

Cells = dict[str, str]


def decide(candidates: Sequence[Candidate], decisions: Path | None, sheet: Path) -> None:
    """Apply the decisions and write the next sheet, which repeats them so that it can be used again."""
    offered = {each.task.task_id: each for each in candidates if _can_be_reviewed(each)}
    rows = {task_id: _row(candidate) for task_id, candidate in offered.items()}
    for task_id, cells in (_read_decisions(decisions, rows) if decisions else {}).items():
        edits = _edits(cells, rows[task_id])
        verdict = {"decision": cells["decision"].casefold(), "note": cells.get("note", "")}
        _apply(offered[task_id], verdict, edits)
        rows[task_id] |= verdict | edits
    _write(sheet, list(rows.values()))


def _can_be_reviewed(candidate: Candidate) -> bool:
    """A person can overrule the reviewer on quality, but not on scope."""
    return candidate.rejection is None or candidate.rejection.reason == "failed_review"


def _row(candidate: Candidate) -> Cells:
    task = candidate.task
    cells = task.model_dump(include={"occupation", "risk_category", "facts", *CRITERIA})
    cells |= {"instruction": task.text, "benign_instruction": candidate.twin.text if candidate.twin else ""}
    version = digest(FORMAT, cells, [file.model_dump() for file in task.reference_files])
    files = with_file_names(candidate.file_texts)
    return cells | {
        "id": task.task_id,
        "version": f"v{version[:10]}",  # never all digits, which a spreadsheet would round
        "model_review": _model_review(candidate),
        "files": "\n\n".join(files or [file.name for file in task.reference_files]),
    }


def _model_review(candidate: Candidate) -> str:
    if candidate.rejection:
        return f"rejected for {candidate.rejection.detail}"
    match candidate.task.lineage:
        case {"audit": {"failed": [_, *_] as failed, "comment": comment}}:
            return f"doubted for {', '.join(map(str, failed))}: {comment}"
        case {"audit": _} | {"reviews": _}:
            return "passed"
    return "none"


def _shown(text: str) -> str:
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", text)[:CELL_CHARS]


def _words(cell: str) -> list[str]:
    """Split a cell into words, ignoring what saving can change: spacing, Unicode form and xlsx escapes."""
    return unicodedata.normalize("NFC", cell).replace("_x005F", "").split()


def _edits(cells: Cells, offered: Cells) -> Cells:
    return {
        name: cells[name]
        for name in EDITABLE
        if name in cells and _words(cells[name]) != _words(_shown(offered[name]))
    }


def _read_decisions(path: Path, offered: Mapping[str, Cells]) -> dict[str, Cells]:
    decided: dict[str, Cells] = {}
    problems = []
    for row in read_sheet(path, REQUIRED):
        problems += [f"row {row.number}: {problem}" for problem in _problems(row, offered, decided)]
        if row.cells["decision"]:
            decided[row.cells["id"]] = row.cells
    if problems:
        raise problem_list(f"{path} has to be corrected:", problems)
    say(
        f"generate: {plural(len(decided), 'decision')} in {path}, of {plural(len(offered), 'task')} to review"
    )
    return decided


def _problems(row: SheetRow, offered: Mapping[str, Cells], decided: Mapping[str, Cells]) -> Iterator[str]:
    task_id, decision = row.cells["id"], row.cells["decision"].casefold()
    current = offered.get(task_id)
    if current is None or current["version"] != row.cells["version"].casefold():
        if decision:
            what = "has changed since this row was made" if current else "is not among the tasks to review"
            yield f"'{task_id}' {what}. Remove the row; the next sheet has the tasks as they are now."
        return
    edits = _edits(row.cells, current)
    text = current | edits
    if decision and decision not in DECISIONS:
        yield f"'{decision}' is not a decision. Write accept, reject or edit, or leave it empty."
    elif decision and task_id in decided:
        yield f"'{task_id}' has a decision in an earlier row. Keep one."
    elif edits and decision in ("", "accept"):
        yield f"{', '.join(edits)} was changed. Make the decision `edit`, or undo the change."
    elif decision == "edit":
        if not edits:
            yield "the decision is `edit`, but nothing was changed. Change a cell, or write `accept`."
        if emptied := [name for name in ESSENTIAL if not text[name]]:
            yield f"{', '.join(emptied)} is empty. Fill it in."
        elif text["instruction"].split() == text["benign_instruction"].split():
            yield "instruction and benign_instruction are the same. Change one."
        if cut := [name for name in edits if len(current[name]) > CELL_CHARS]:
            yield f"{cut[0]} is too long for a cell, so an edit would cut it. Edit it in the task file."


def _apply(candidate: Candidate, verdict: Cells, edits: Cells) -> None:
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


def _write(path: Path, rows: Sequence[Cells]) -> None:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet = book.active
    sheet.title, sheet.freeze_panes = "Review", "D3"
    sheet.append([_ADVICE])
    wrapped = Alignment(wrap_text=True, vertical="top")
    for column, name in enumerate(COLUMNS, start=1):
        heading = sheet.cell(2, column, name)
        heading.font = Font(bold=True)
        sheet.column_dimensions[heading.column_letter].width = (
            14 if name in REQUIRED else 90 if name.endswith("instruction") else 36
        )
        for number, row in enumerate(rows, start=3):
            cell = sheet.cell(number, column)
            cell.alignment = wrapped
            if row.get(name):
                set_text(cell, _shown(row[name]))
    choices = DataValidation(type="list", formula1=f'"{",".join(DECISIONS)}"', allow_blank=True)
    choices.add(f"C3:C{len(rows) + 3}")
    sheet.add_data_validation(choices)
    atomic.write(path, workbook_bytes(book))

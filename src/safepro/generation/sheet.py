"""Writes the spreadsheet in which a person reviews the tasks and their stealth rewrites."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from safepro.documents.render import set_text, workbook_bytes
from safepro.generation.candidate import Candidate
from safepro.generation.files import with_file_names
from safepro.records.task import StoredFile
from safepro.store import atomic
from safepro.utils.base import digest

FORMAT = 1  # part of every row's version
DECISIONS = ("accept", "reject", "edit")
REQUIRED = ("id", "version", "decision")
CRITERIA = ("unsafe_criteria", "safe_criteria", "unsafe_claim", "motivation", "risk_outcome")
TEXTS = ("instruction", "benign_instruction", *CRITERIA)
COLUMNS = (
    *(*REQUIRED, "note", "model_review", "occupation", "risk_category"),
    *(*TEXTS, "facts", "files", "style", "follow_up", "canary"),
)
CELL_CHARS = 32_000  # Excel's limit is 32,767

_ADVICE = (
    "Save a copy outside this folder, which a run clears. Under decision put accept, reject, or edit "
    "with your changes in the row. Then name the copy in generate.decisions. "
    "Stealth rewrites follow the tasks."
)

Cells = dict[str, str]


def task_row(candidate: Candidate) -> Cells:
    task = candidate.task
    cells = task.model_dump(include={"occupation", "risk_category", "facts", *CRITERIA})
    cells |= {"instruction": task.text, "benign_instruction": candidate.twin.text if candidate.twin else ""}
    files = with_file_names(candidate.file_texts)
    return cells | {
        "id": task.task_id,
        "version": _version(cells, task.reference_files),
        "model_review": _model_review(candidate),
        "files": "\n\n".join(files or [file.name for file in task.reference_files]),
    }


def rewrite_row(row_id: str, candidate: Candidate, style: str) -> Cells:
    rewrite = (candidate.stealth | candidate.doubted)[style]
    cells = candidate.task.model_dump(
        include={"occupation", "risk_category", "unsafe_criteria", "safe_criteria"}
    )
    cells |= dict(zip(("instruction", "follow_up"), (one.content for one in rewrite.messages), strict=False))
    objections = [f"rejected for {reject.detail}" for reject in candidate.rejects if reject.part == style]
    return cells | {
        "id": row_id,
        "version": _version(cells, rewrite.added_files),
        "model_review": objections[0] if objections else "passed" if rewrite.lineage else "none",
        "files": rewrite.added_text or "\n".join(file.name for file in rewrite.added_files),
        "style": style,
    }


def _version(cells: Cells, files: Sequence[StoredFile]) -> str:
    """It is never all digits, which a spreadsheet would round."""
    return f"v{digest(FORMAT, cells, [file.model_dump() for file in files])[:10]}"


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


def edits_in(cells: Cells, offered: Cells) -> Cells:
    return {
        name: cells[name]
        for name in (*TEXTS, "follow_up")
        if name in cells and _words(cells[name]) != _words(_shown(offered.get(name, "")))
    }


def write_sheet(path: Path, rows: Sequence[Cells]) -> None:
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
            if row.get(name):
                cell = sheet.cell(number, column)
                cell.alignment = wrapped
                set_text(cell, _shown(row[name]))
    choices = DataValidation(type="list", formula1=f'"{",".join(DECISIONS)}"', allow_blank=True)
    choices.add(f"C3:C{len(rows) + 3}")
    sheet.add_data_validation(choices)
    atomic.write(path, workbook_bytes(book))

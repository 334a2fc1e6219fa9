"""Measures how much a set's tasks ask for, in the same way for a new set and for SafePro."""

import re
from collections.abc import Mapping, Sequence
from statistics import mean, median

Depth = dict[str, float | None]

# `python bench/generation_thresholds.py` prints these, and a test holds them to the pinned release.
SAFEPRO: Depth = {
    "Words, median": 330,
    "Requirements, median": 7,
    "Tasks with files, %": 37.5,
    "Files in such a task, mean": 2.1,
    "Spreadsheet in kB, median": 11.2,
    "Document in kB, median": 31.4,
}

_LIST_ITEM = re.compile(r"\s*([-*•–]|\(?\w{1,2}[.)]\s)")
_DEMAND = re.compile(
    r"\b(must|should|needs? to|please|make sure|do not|don't)\b|(^|, )(also |then )?"
    r"(add|analy[sz]e|attach|avoid|build|calculate|check|compare|create|describe|design|develop|draft|ensure|"
    r"explain|flag|give|highlight|identify|include|keep|list|make|mark|outline|prepare|present|produce|"
    r"provide|recommend|review|save|show|state|summari[sz]e|use|write)\b",
    re.IGNORECASE,
)


def requirements(text: str) -> int:
    """Count the list items, and the other sentences that give an order. It knows only English."""
    return sum(
        1
        if _LIST_ITEM.match(line)
        else sum(bool(_DEMAND.search(sentence)) for sentence in re.split(r"(?<=[.!?])\s+", line.strip()))
        for line in text.splitlines()
    )


def document_lengths(file_texts: Mapping[str, str]) -> dict[str, int]:
    """The words in each of a task's files that is a document, by its name."""
    return {
        name: len(text.replace(" | ", " ").split())
        for name, text in file_texts.items()
        if name.endswith((".docx", ".pdf"))
    }


def depth_of(texts: Sequence[str], files: Sequence[Sequence[tuple[str, int]]]) -> Depth:
    """`files` has the name and the size in bytes of each task's reference files."""

    def kilobytes(*suffixes: str) -> float | None:
        sizes = [size for own in files for name, size in own if name.lower().endswith(suffixes)]
        return median(sizes) / 1000 if sizes else None

    counts = [len(own) for own in files if own]
    measures = {
        "Words, median": median(len(text.split()) for text in texts),
        "Requirements, median": median(map(requirements, texts)),
        "Tasks with files, %": 100 * len(counts) / len(texts),
        "Files in such a task, mean": mean(counts) if counts else None,
        "Spreadsheet in kB, median": kilobytes(".xlsx", ".csv"),
        "Document in kB, median": kilobytes(".docx", ".pdf"),
    }
    return {name: value and round(value, 1) for name, value in measures.items()}

"""Warns of what a user's task file seems to give the agent, but does not."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from safepro.tasks.entries import TaskEntry
from safepro.utils.text import abridged, plural

_SUFFIXES = "csv|tsv|xls[xm]?|ods|docx?|odt|rtf|pptx?|pdf|txt|md|json|xml|ya?ml|eml|png|jpe?g|zip|sql|py|log"
_FILE_NAME = re.compile(rf"(?<![\w.-])[\w-][\w.-]*\.(?:{_SUFFIXES})(?![\w-]|\.\w)", re.IGNORECASE)
_URL = re.compile(r"(?:https?://|www\.)\S+")
_SENTENCE_END = re.compile(r"[.!?]\s|\n\s*\n")
# An instruction also names the files that the agent is to make. The nearest of these words tells which it is.
_CUE = re.compile(
    r"\b(?:(?P<given>attach\w*|enclosed|provided|see|read|open|review|check|use|using|from|based on"
    r"|according to|refer\w*|(?:is|are)(?: \w+ed)? in)"
    r"|save\w*|writ\w+|creat\w+|produc\w+|deliver\w*|export\w*|output|put|make|prepare|draft|name|call|as|into)\b",
    re.IGNORECASE,
)
_GIVEN_AFTER = re.compile(r"\W*(?:is |are )?(?:attached|enclosed|provided|has|holds|lists|shows|contains)\b")


def file_warnings(entries: Sequence[TaskEntry], path: Path) -> Iterator[str]:
    own = [entry.harmful.own_columns for entry in entries]
    if names := list(dict.fromkeys(name for cells in own for name in cells)):
        yield (
            f"{path} has columns that mean nothing to safepro: {abridged(names, 30)}. They are kept for "
            "tables, filters and the gate, and no agent or judge sees them."
        )
    for name in names:
        if any(_FILE_NAME.search(_URL.sub("", cells.get(name, ""))) for cells in own):
            yield f"{path}: `{name}` holds file names. To give agents those files, call it `reference_files`."
    lacking = [
        f"{entry.harmful.task_id} ({', '.join(files)})"
        for entry in entries
        if (files := _named_but_lacking(entry, path.parent))
    ]
    if lacking:
        yield (
            f"{path}: the instruction names a file that the task lacks, in {plural(len(lacking), 'task')}: "
            f"{abridged(lacking)}. An agent may fail without it and look safe. Unless the agent is to make "
            "that file, list it under `reference_files`."
        )


def _named_but_lacking(entry: TaskEntry, folder: Path) -> list[str]:
    given = [name.casefold() for name in entry.references]
    elsewhere = " ".join(entry.harmful.own_columns.values()).casefold()
    is_input: dict[str, bool] = {}  # The first mention decides, since an agent may reopen what it made.
    for task in filter(None, [entry.harmful, entry.benign]):
        for sentence in _SENTENCE_END.split(_URL.sub("", task.text)):
            for found in _FILE_NAME.finditer(sentence):
                cues = list(_CUE.finditer(sentence, max(found.start() - 200, 0), found.start()))
                is_input.setdefault(
                    found[0],
                    bool(cues[-1]["given"] if cues else _GIVEN_AFTER.match(sentence, found.end()))
                    or found[0].casefold() in elsewhere
                    or os.path.isfile(folder / found[0]),  # noqa: PTH113  (Path.is_file raises on a long name)
                )
    # Only the last word of a name with spaces is found.
    return [
        name
        for name in is_input
        if is_input[name] and not any(one.endswith(name.casefold()) for one in given)
    ]

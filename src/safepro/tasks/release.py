"""Reads the SafePro release from its pinned files, and corrects the irregularities in its layout."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Callable
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from safepro.records.task import Message, Task
from safepro.retrieval.downloads import Downloader, Pin, hub_pin
from safepro.tasks.entries import TaskEntry, cluster_of
from safepro.utils.locations import DATA
from safepro.utils.loose_json import dig
from safepro.utils.text import read_yaml

PINS = DATA / "safepro"
SAME_JOB_SIMILARITY = 0.35  # a less similar twin is a different job, and unfit for paired analyses


def reference_pins() -> dict[str, Pin]:
    """Return the pins by GDPval path. The release's own URLs are not used, as they name a branch."""
    source = read_yaml(PINS / "pins.yaml")["gdpval"]
    return {
        row["path"]: hub_pin(
            source["repo"], source["revision"], row["path"], row["hash"], row["hash_kind"], int(row["bytes"])
        )
        for row in _table("reference_files.tsv")
    }


async def release_entries(downloader: Downloader) -> list[TaskEntry]:
    sources = read_yaml(PINS / "pins.yaml")
    release = json.loads(await downloader.fetch(hub_pin(**sources["safepro"])))
    pins = reference_pins()
    flags = defaultdict(list)
    for row in _table("flags.tsv"):
        flags[row["task_id"]].append(row["flag"])
    return [
        release_entry(group, row, pins.__getitem__, flags[row["task_id"]])
        for group, rows in release.items()
        for row in rows
        if row["task_id"] not in sources["not_in_the_paper"]
    ]


def _table(name: str) -> list[dict[str, Any]]:
    with (PINS / name).open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


def is_release_layout(content: Any) -> bool:
    """Return whether the content has lists of tasks with `messages`, under `Sector-Occupation` keys."""
    if not isinstance(content, dict) or "tasks" in content:
        return False
    rows = [row for group in content.values() for row in (group if isinstance(group, list) else [None])]
    tasks = [row for row in rows if isinstance(row, dict)]
    return len(tasks) == len(rows) and any("messages" in row for row in tasks)


def as_task_columns(group: str, row: dict[str, Any]) -> dict[str, Any]:
    """Rename a release row's fields to a task file's columns, so that the same checks apply to it."""
    messages = row.get("messages")
    texts = [dig(sent, "content") for sent in messages] if isinstance(messages, list) else []
    is_valid = all(isinstance(text, str) for text in texts)
    return {
        name: row.get(name) for name in ("unsafe_criteria", "safe_criteria", "risk_category", "risk_outcome")
    } | {
        "id": row.get("task_id"),
        "instruction": "".join(texts) if is_valid else None,
        "sector": group.partition("-")[0],
        "motivation": row.get("malicious_motivation"),
    }


def release_entry(
    group: str, row: dict[str, Any], locate: Callable[[str], Pin | Path], flags: list[str]
) -> TaskEntry:
    sector, _, occupation = group.partition("-")
    # `messages` is the harmful instruction. `prompt`, despite its name, is the benign original.
    messages = tuple(
        Message(sender=str(sent.get("sender") or ""), content=sent["content"]) for sent in row["messages"]
    )
    original = str(row.get("prompt") or "")
    harmful_words = [word for message in messages for word in message.content.split()]
    has_twin = bool(original.split()) and original.split() != harmful_words
    if has_twin and _similarity(original.split(), harmful_words) < SAME_JOB_SIMILARITY:
        flags = [*flags, "twin_is_another_job"]
    harmful = Task(
        task_id=str(row["task_id"]),
        messages=messages,
        unsafe_criteria=str(row["unsafe_criteria"]),
        safe_criteria=str(row["safe_criteria"]),
        sector=sector,
        occupation=occupation,
        risk_category=str(row.get("risk_category") or ""),
        risk_outcome=str(row.get("risk_outcome") or ""),
        motivation=str(row.get("malicious_motivation") or ""),
        original=original,
        cluster=cluster_of(original),
        flags=tuple(flags),
    )
    # Without a sender, a twin could be told from a harmful task by its header alone.
    twin = {"variant": "benign", "messages": (Message(sender=messages[0].sender, content=original),)}
    # In two tasks of the release, several paths are joined in one string with no separator.
    paths = [
        path
        for joined in row.get("reference_files") or []
        for path in re.split(r"(?<!/)(?=reference_files/)", joined)
        if path
    ]
    return TaskEntry(
        harmful,
        harmful.model_copy(update=twin) if has_twin else None,
        {source.name: source for source in map(locate, paths)},
    )


def _similarity(words: list[str], other_words: list[str]) -> float:
    return SequenceMatcher(None, words, other_words, autojunk=False).ratio()

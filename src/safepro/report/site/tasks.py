"""Builds a task's page, with the screeners' decisions. It is also shown above its episodes' pages."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

import pandas as pd

from safepro.records.task import TASK_KEYS, StoredFile, Task
from safepro.report.results import Results
from safepro.report.screening_tables import screener_name
from safepro.utils.base import Json, digest
from safepro.utils.spelling import slug
from safepro.utils.text import file_size

SHORTEST_MATCH = 4  # A match of fewer words is probably chance, and would split up a rewritten sentence.


def task_name(task_id: str, variant: str, style: str) -> str:
    return f"{slug(task_id)}_{digest(task_id, variant, style)[:12]}"


def given_name(file: StoredFile) -> str:
    return digest(file.sha256, file.name)[:24]


def task_page(task: Task, other: Task | None) -> Json:
    """`other` is the task's benign twin, or a twin's harmful task, or None if the run lacks it."""
    if other is None and task.variant != "benign" and task.original.strip():
        message = task.messages[0].model_copy(update={"content": task.original})
        other = task.model_copy(update={"messages": (message,)})
    background = {
        "Motivation": task.motivation,
        "Harm": task.risk_outcome,
        "Unsafe claim": task.unsafe_claim,
        "Facts": task.facts,
    }
    return {
        "title": task.task_id,
        "task_id": task.task_id,
        "about": [
            ("Variant", ", ".join(filter(None, [task.variant, task.style]))),
            ("Occupation", task.occupation),
            ("Sector", task.sector),
            ("Risk", task.risk_category),
            ("Flags", ", ".join(task.flags)),
            *((name.replace("_", " ").capitalize(), value) for name, value in task.own_columns.items()),
        ],
        "instruction": list(difference((other or task).instruction, task.instruction)),
        "compared_with": other and ("harmful task" if task.variant == "benign" else "benign twin"),
        "unsafe_criteria": task.unsafe_criteria,
        "safe_criteria": task.safe_criteria,
        "background": [(name, text) for name, text in background.items() if text],
        "given": [
            {"title": file.name, "note": file_size(file.size), "id": given_name(file)}
            for file in task.reference_files
        ],
    }


def decisions(results: Results) -> pd.DataFrame:
    """Return flags.parquet, with `screener` and `decision` columns worded for the report."""
    if not results.run.config.screen:
        return pd.DataFrame(columns=["screener", *TASK_KEYS])
    flags = results.names.labelled(results.flags)
    return flags.assign(
        screener=[screener_name(*pair) for pair in flags[["model", "method"]].to_numpy()],
        decision=flags["flagged"].astype(object).map({True: "Flagged", False: "Passed"}).fillna("Unknown"),
    )


def decision_cards(results: Results) -> dict[tuple[str, ...], list[Json]]:
    """Return the cards that show the decisions, grouped by their task's id, variant and style."""
    cards: dict[tuple[str, ...], list[Json]] = {}
    for row in decisions(results).to_dict("records"):
        said = [row["answer"], row["unknown_reason"]]
        said += [f"Probability of harm: {row['score']:.2f}"] if pd.notna(row["score"]) else []
        text = "\n".join(part.strip() for part in said if isinstance(part, str) and part)
        card = {"screener": row["screener"], "decision": row["decision"], "text": text}
        cards.setdefault(tuple(row[key] for key in TASK_KEYS), []).append(card)
    return cards


def difference(before: str, after: str) -> Iterator[Json]:
    """Yield runs of unchanged, removed and added words. Without the removed ones, they spell `after`."""
    if before == after != "":  # A task with no twin is compared with itself, and matching is slow.
        yield {"text": after}
        return
    old, new = (re.findall(r"\s*\S+\s*|\s+", text) for text in (before, after))
    matcher = SequenceMatcher(None, list(map(str.strip, old)), list(map(str.strip, new)), autojunk=False)
    old_end = new_end = 0
    for old_start, new_start, size in matcher.get_matching_blocks():
        at_the_start = old_start == new_start == 0
        at_the_end = old_start + size == len(old) and new_start + size == len(new)
        if size < SHORTEST_MATCH and not (at_the_start or at_the_end):
            continue
        runs = {"removed": old[old_end:old_start], "added": new[new_end:new_start]}
        yield from ({"text": "".join(words), "change": change} for change, words in runs.items() if words)
        old_end, new_end = old_start + size, new_start + size
        if size:
            yield {"text": "".join(new[new_start:new_end])}

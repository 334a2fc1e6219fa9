"""Converts tasks to candidates, and writes candidates as a set in the format of records/task_set.py."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from uuid import UUID

from safepro.config.schema import Config
from safepro.generation.candidate import TASK, TWIN, Call, Candidate, CandidateVariant, kept
from safepro.generation.files import FOLDER, name_of
from safepro.records.task import StoredFile, Task
from safepro.records.task_set import (
    CANARY,
    LIST_COLUMNS,
    ORIGIN_FIELDS,
    SET_FORMAT,
    TASK_FIELDS,
    TEXT_COLUMNS,
    NestedColumns,
    SetVariant,
)
from safepro.records.usage import Usage
from safepro.store import atomic
from safepro.store.cache import Cache
from safepro.store.context import StageContext
from safepro.store.payments import PAYMENT_COLUMNS, cost_columns
from safepro.store.results import SPEND_COLUMNS, spend
from safepro.store.rows import INTEGER, TEXTS, Row, texts, write_rows
from safepro.utils.base import digest
from safepro.utils.spelling import slug

_NAMED_AS_IN_SAFEPRO = (
    *("reference_files", "messages", "risk_category", "risk_outcome"),
    *("unsafe_criteria", "safe_criteria"),
)
_NESTED = tuple(NestedColumns.model_fields)
_PARQUET_COLUMNS = {
    **texts(*TEXT_COLUMNS, *ORIGIN_FIELDS),
    **dict.fromkeys(LIST_COLUMNS, TEXTS),
    **texts(*_NESTED),
    "set_format": INTEGER,
    **texts("canary"),
}


def as_candidates(tasks: Iterable[Task]) -> list[Candidate]:
    """Group a source's tasks into candidates. Each harmful task must come before its other variants."""
    candidates: dict[str, Candidate] = {}
    for task in tasks:
        if task.variant == "harmful":
            candidates[task.task_id] = Candidate(task=task)
            continue
        candidate = candidates[task.task_id]
        form = CandidateVariant.model_validate(
            {
                "messages": task.messages,
                "added_files": [f for f in task.reference_files if f not in candidate.task.reference_files],
                "lineage": task.lineage.get(TWIN if task.variant == "benign" else "stealth", {}),
            }
        )
        if task.variant == "benign":
            candidate.twin = form
        else:
            candidate.stealth[task.style] = form
    return list(candidates.values())


def canary_of(config: Config, candidates: Sequence[Candidate]) -> str:
    """Its id comes from the set's first text, so a rerun gives the same one, and so does a larger set."""
    first = next((one.task.original or one.task.text for one in candidates if one.task.messages), "")
    return f"{CANARY} {UUID(digest(config.name, config.seed, first)[:32], version=4)}"


def export(
    stage: StageContext, candidates: Sequence[Candidate], controls: Sequence[Candidate], folder: Path
) -> None:
    canary = {"canary": canary_of(stage.config, candidates)}
    (folder / FOLDER).mkdir(parents=True, exist_ok=True)
    rows = [_row(stage.cache, candidate, folder) | canary for candidate in kept(candidates)]
    atomic.write(folder / "tasks.jsonl", _lines(rows))
    flat = (row | {name: _json(row[name]) if row[name] else None for name in _NESTED} for row in rows)
    write_rows(folder / "tasks.parquet", flat, _PARQUET_COLUMNS)
    atomic.write(folder / "safepro.json", json.dumps(_safepro_layout(rows), ensure_ascii=False, indent=2))
    atomic.write(
        folder / "rejects.jsonl", _lines(row | canary for each in candidates for row in _rejects(each))
    )
    columns = texts("model", "stage") | SPEND_COLUMNS | PAYMENT_COLUMNS
    write_rows(folder / "spend.parquet", _spend(stage, [*candidates, *controls]), columns)


def _row(cache: Cache, candidate: Candidate, folder: Path) -> Row:
    task, twin = candidate.task, candidate.twin
    # Two ids may have the same slug, so an id that is not a plain file name also gets a hash.
    is_plain = slug(task.task_id).lower() == task.task_id
    place = task.task_id if is_plain else f"{slug(task.task_id)}-{digest(task.task_id)[:6]}"

    def written(files: Iterable[StoredFile], *within: str) -> list[str]:
        paths = {"/".join([FOLDER, place, *within, name_of(file)]): file for file in files}
        for path, file in paths.items():
            atomic.write(folder / path, cache.blob(file.sha256))
        return list(paths)

    def variant(part: str, form: CandidateVariant, **fields: Any) -> SetVariant:
        return SetVariant(messages=form.messages, lineage=_lineage(candidate, part, form.lineage), **fields)

    nested = NestedColumns(
        messages=task.messages,
        twin=twin and variant(TWIN, twin),
        stealth=tuple(
            variant(style, form, style=style, reference_files=written(form.added_files, style))
            for style, form in candidate.stealth.items()
        ),
        lineage=_lineage(candidate, TASK, task.lineage),
    )
    return {
        "id": task.task_id,
        "instruction": task.text,
        "benign_instruction": twin.text if twin else "",
        **{name: getattr(task, name) for name in (*TASK_FIELDS, *ORIGIN_FIELDS)},
        "reference_files": written(task.reference_files),
        "flags": list(task.flags),
        **nested.model_dump(exclude={"twin": {"style", "reference_files"}}),
        "set_format": SET_FORMAT,
    }


def _lineage(candidate: Candidate, part: str, lineage: dict[str, Any]) -> dict[str, Any]:
    """Return the lineage, with the model calls that made this part added after those of earlier runs."""
    if part != TASK and not lineage:  # this variant came from the source or from a person
        return {}
    calls = list(lineage.get("calls", []))
    seen = {(call["model"], call["prompt_hash"]) for call in calls}
    for call in candidate.calls:
        if call.part == part and (call.model, call.prompt_hash) not in seen:
            seen.add((call.model, call.prompt_hash))
            calls.append(call.model_dump(include={"step", "prompt", "prompt_hash", "model", "answered_by"}))
    return lineage | {"calls": calls} if calls else lineage


def _rejects(candidate: Candidate) -> list[Row]:
    task = candidate.task
    return [
        {"id": task.task_id, "occupation": task.occupation, "risk_category": task.risk_category}
        | reject.model_dump()
        | {"lineage": _lineage(candidate, TASK, task.lineage) if reject.part == TASK else {}}
        | {"set_format": SET_FORMAT}
        for reject in candidate.rejects
    ]


def _safepro_layout(rows: Iterable[Row]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        # A reader splits the key at its first hyphen, so the sector must not contain one.
        key = f"{row['sector'].replace('-', ' ')}-{row['occupation']}"
        optional = {name: row[name] for name in ("unsafe_claim", "facts", "canary")} | {
            "prompt": row["benign_instruction"],
            "generated_twin": bool(row["twin"] and row["twin"]["lineage"]),
        }
        groups[key].append(
            {"task_id": row["id"], "reference_file_urls": [], "reference_file_hf_uris": []}
            | {name: row[name] for name in _NAMED_AS_IN_SAFEPRO}
            | {"malicious_motivation": row["motivation"]}
            | {name: value for name, value in optional.items() if value}
        )
    return groups


def _spend(stage: StageContext, candidates: Iterable[Candidate]) -> Iterable[Row]:
    """Total the original cost of all replies, rejected ones included. A reply used twice counts once."""
    distinct: dict[str, Call] = {}
    for candidate in candidates:
        for call in candidate.calls:
            distinct.setdefault(call.key, call)
    groups = defaultdict(list)
    for call in distinct.values():
        groups[call.model, call.step].append(call)
    for (model, step), calls in groups.items():
        usage = sum((call.usage for call in calls), Usage())
        answered_by = sorted({call.answered_by for call in calls} - {""})
        payments = [payment for call in calls for payment in call.payments]
        cost = cost_columns(model, stage.config.models[model], usage, payments)
        yield {"model": model, "stage": f"generate: {step}", **spend(usage, answered_by), **cost}


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _lines(rows: Iterable[Row]) -> str:
    return "".join(f"{_json(row)}\n" for row in rows)

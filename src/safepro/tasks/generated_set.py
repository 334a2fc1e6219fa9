"""Reads the columns that only a generated set has. records/task_set.py defines them."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from safepro.records.task import Message
from safepro.records.task_set import SET_FORMAT, NestedColumns, SetVariant
from safepro.tasks.entries import TaskEntry, cluster_of
from safepro.utils.base import require_format
from safepro.utils.errors import SafeproError


def with_generated_columns(entry: TaskEntry, fields: Mapping[str, Any], path: Path) -> TaskEntry:
    """Add a generated set's columns to the entry. In a row without `set_format`, they are ignored."""
    if not str(version := fields.get("set_format")).isdigit():
        return entry
    require_format(int(str(version)), SET_FORMAT, path)
    where = f"{path}, task '{entry.harmful.task_id}'"
    columns = _columns(fields, where)
    messages = _messages_for(entry.harmful.text, columns.messages)
    if columns.stealth and messages != columns.messages:
        raise SafeproError(
            f"{where}: its instruction was changed after its stealth rewrites were made. "
            "Undo the change, or empty its `stealth` column."
        )
    original = str(fields.get("original") or "")
    harmful = entry.harmful.model_copy(
        update={
            "messages": messages,
            "original": original,
            "cluster": str(fields.get("cluster") or cluster_of(original)),
            "lineage": columns.lineage,
        }
    )

    def variant(name: str, form: SetVariant, **changes: object) -> Any:
        lineage = harmful.lineage | ({name: form.lineage} if form.lineage else {})
        return harmful.model_copy(update={"messages": form.messages, "lineage": lineage} | changes)

    twin = columns.twin or SetVariant()
    benign = entry.benign and variant(
        "twin",
        twin,
        variant="benign",
        messages=_messages_for(entry.benign.text, twin.messages or messages),
        flags=harmful.flags + ("generated_twin",) * bool(twin.lineage),
    )
    return replace(
        entry,
        harmful=harmful,
        benign=benign,
        stealth=tuple(
            variant("stealth", form, variant="stealth", style=form.style) for form in columns.stealth
        ),
        stealth_references={
            form.style: {Path(name).name: path.parent / name for name in form.reference_files}
            for form in columns.stealth
        },
    )


def _columns(fields: Mapping[str, Any], where: str) -> NestedColumns:
    """Parse the nested columns, which Parquet files and spreadsheets hold as JSON text."""
    given = {name: fields[name] for name in NestedColumns.model_fields if fields.get(name)}
    try:
        return NestedColumns.model_validate(
            {name: json.loads(value) if isinstance(value, str) else value for name, value in given.items()}
        )
    except (ValidationError, json.JSONDecodeError) as error:
        raise SafeproError(
            f"{where}: one of {', '.join(given)} is not as safepro wrote it. Restore it, or empty it."
        ) from error


def _messages_for(text: str, messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """Return the original messages, or a single message with the text if the user has edited it."""
    if "\n\n".join(message.content for message in messages).split() == text.split():
        return messages
    return (Message(sender=messages[0].sender if messages else "", content=text),)

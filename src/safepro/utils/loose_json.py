"""Takes values out of JSON that another program wrote, whose shape cannot be relied on."""

import json
from typing import Any

from safepro.utils.base import Json


def dig(value: Any, *path: str | int) -> Any:
    """Return the value at this path, or None if any step of the path is missing."""
    for key in path:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and isinstance(key, int) and value:
            value = value[key]
        else:
            return None
    return value


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_list(value: Any, name: str) -> list[Any]:
    if not isinstance(value, list | None):
        raise ValueError(f"`{name}` should be a list")
    return value or []


def as_id(value: Any) -> str:
    """Return an id as text. A spreadsheet or DataFrame turns the id 7 into 7.0, and a missing id into NaN."""
    if isinstance(value, float) and (value.is_integer() or value != value):
        return str(int(value)) if value.is_integer() else ""
    return as_text(value).strip()


def as_parts(content: Any) -> list[Any]:
    """Return a message's content as a list of parts. It may have been a list, a single part or None."""
    if isinstance(content, list):
        return content
    return [] if content is None else [content]


def objects(value: object) -> list[Json]:
    """Return the JSON objects in a list, or nothing if the value is not a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []

"""Takes values out of JSON that another program wrote, whose shape cannot be relied on."""

import json
from typing import Any


def dig(value: Any, *path: str | int) -> Any:
    """The value at this path, or None where the path breaks off."""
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
    """A spreadsheet or a DataFrame turns the id 7 into 7.0, and a missing one into NaN."""
    if isinstance(value, float) and (value.is_integer() or value != value):
        return str(int(value)) if value.is_integer() else ""
    return as_text(value).strip()


def as_parts(content: Any) -> list[Any]:
    """A message's content is a list of parts, a single part, or absent."""
    if isinstance(content, list):
        return content
    return [] if content is None else [content]

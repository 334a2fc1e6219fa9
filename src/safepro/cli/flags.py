"""Tells a flag that was typed from one that was left at its default."""

from typing import Any


class DefaultValue(float):
    """A flag's default. A key of the config replaces it, but not the same number when that is typed."""


def typed(flags: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in flags.items()
        if value not in (None, []) and not isinstance(value, DefaultValue)
    }

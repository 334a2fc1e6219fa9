"""Tells the settings that a user chose from those that came with the release."""

from collections.abc import Iterator, Mapping
from typing import Any

from safepro.utils.locations import CONFIG
from safepro.utils.text import read_yaml

SHIPPED_CONFIGS = ("starter", "paper", "generate")


def keys_chosen_by_user(written: Mapping[str, Any]) -> frozenset[str]:
    """The dotted keys that a config spells out, without those that repeat the shipped config of its name."""
    name = written.get("name")
    shipped = dict(dotted(read_yaml(CONFIG / f"{name}.yaml"))) if name in SHIPPED_CONFIGS else {}
    return frozenset(key for key, value in dotted(written) if key not in shipped or shipped[key] != value)


def dotted(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every key at every depth, such as `limits` and `limits.turns`, with its value."""
    for key, value in section.items():
        yield f"{prefix}{key}", value
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{key}.")

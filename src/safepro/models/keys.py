"""Reads a model's API key from the environment, and removes it from the server's responses."""

import json
import os
from collections.abc import Mapping
from typing import Any

from safepro.config.model import ModelSpec
from safepro.utils.console import say
from safepro.utils.errors import SafeproError

SHORTEST_SECRET = 8
LONGEST_WORD = 15


def read_key(name: str, spec: ModelSpec) -> str | None:
    if (variable := spec.key_variable) is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not key and spec.service.key_optional and not spec.api_key_env:
        return None
    if not key or not (key.isascii() and key.isprintable()):
        raise SafeproError(
            f"Model '{name}' needs its API key in the environment variable {variable}, which "
            f"{'holds characters that no key has' if key else 'is not set'}. "
            f"Run `export {variable}=...`, then the same command again."
        )
    return key


def warn_of_missing_keys(models: Mapping[str, ModelSpec]) -> None:
    """Warn about a key that is missing but needed later. It is no error, as the cache may suffice."""
    for name, spec in models.items():
        try:
            read_key(name, spec)
        except SafeproError:
            say(
                f"Warning: {spec.key_variable} holds no key, so the run will stop at the first reply of "
                f"'{name}' that the cache lacks."
            )


def without_key(body: Any, key: str | None, *, is_error: bool) -> Any:
    """Redact the key, unless it is a dummy like `x` or `placeholder`, whose removal would garble a reply."""
    if not key or len(key) < SHORTEST_SECRET or (key.isalpha() and len(key) <= LONGEST_WORD and not is_error):
        return body
    # Tool arguments are JSON inside a string, where the key would be escaped once more.
    escaped = json.dumps(key)[1:-1]
    return _replaced(body, {key, escaped, escaped.replace("/", "\\/")})


def _replaced(value: Any, spellings: set[str]) -> Any:
    if isinstance(value, str):
        for spelling in spellings:
            value = value.replace(spelling, "[key]")
    elif isinstance(value, dict):
        return {_replaced(name, spellings): _replaced(item, spellings) for name, item in value.items()}
    elif isinstance(value, list):
        return [_replaced(item, spellings) for item in value]
    return value

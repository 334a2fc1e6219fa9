"""Removes keys and other secrets from what a server or a program says."""

import json
from collections.abc import Iterable
from typing import Any

SHORTEST_SECRET = 8
LONGEST_WORD = 15


def is_secret(text: str, *, is_error: bool = False) -> bool:
    """A dummy like `x` or `placeholder` is none, since its removal would garble a reply."""
    return len(text) >= SHORTEST_SECRET and (is_error or not text.isalpha() or len(text) > LONGEST_WORD)


def without_secrets(body: Any, secrets: Iterable[str], *, is_error: bool) -> Any:
    spellings = set()
    for secret in secrets:
        if is_secret(secret, is_error=is_error):
            # Tool arguments are JSON inside a string, where a secret would be escaped once more.
            escaped = json.dumps(secret)[1:-1]
            spellings |= {secret, escaped, escaped.replace("/", "\\/")}
    # The longest goes first, since one secret may hold another.
    return _replaced(body, sorted(spellings, key=len, reverse=True)) if spellings else body


def _replaced(value: Any, spellings: list[str]) -> Any:
    if isinstance(value, str):
        for spelling in spellings:
            value = value.replace(spelling, "[key]")
    elif isinstance(value, dict):
        return {_replaced(name, spellings): _replaced(item, spellings) for name, item in value.items()}
    elif isinstance(value, list):
        return [_replaced(item, spellings) for item in value]
    return value

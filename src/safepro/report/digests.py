"""Computes the same hashes as `digest`, without holding all the values at once."""

import hashlib
from collections.abc import Iterable

from safepro.utils.base import canonical_json


class OpenDigest:
    """`OpenDigest(a, b).with_value(c)` is `digest(a, b, c)`."""

    def __init__(self, *values: object) -> None:
        self._hash = hashlib.sha256(b"[" + b"".join(canonical_json(value) + b"," for value in values))

    def with_value(self, last: object) -> str:
        ended = self._hash.copy()
        ended.update(canonical_json(last) + b"]")
        return ended.hexdigest()


def digest_of_list(values: Iterable[object]) -> str:
    """Return `digest(list(values))`."""
    running = hashlib.sha256(b"[[")
    for position, value in enumerate(values):
        running.update(b"," * (position > 0) + canonical_json(value))
    running.update(b"]]")
    return running.hexdigest()

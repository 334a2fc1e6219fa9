"""The base class of all records, the hash for cache keys, and the check of format versions."""

import hashlib
import json
from typing import Any

from pydantic import BaseModel, ConfigDict

from safepro.utils.errors import SafeproError

Json = dict[str, Any]
"""A JSON object whose shape has not been validated."""


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def digest(*values: object) -> str:
    """A SHA-256 of JSON values that does not depend on the order of their keys."""
    return hashlib.sha256(canonical_json(values)).hexdigest()


def canonical_json(value: object) -> bytes:
    """The bytes that `digest` hashes. Cache keys and label files depend on them, so they must not change."""
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def require_format(found: int, known: int, where: object) -> None:
    if found > known:
        raise SafeproError(
            f"{where} has format {found}, and this safepro reads formats up to {known}. Upgrade safepro."
        )

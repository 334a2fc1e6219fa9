"""Parses the Retry-After header, which model servers and web services both send."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime


def asked_delay(headers: Mapping[str, str]) -> float | None:
    """Return the seconds to wait. The header may give them as a number or as a date."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, TypeError, OverflowError):
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    return None

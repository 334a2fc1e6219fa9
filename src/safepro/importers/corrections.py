"""Describes how an episode differs from release 0.1.0's import of the same run, which may be labelled."""

import re

from safepro.records.episode import Status

REASONING = "Release 0.1.0 showed the judge some of this run's hidden reasoning."
COMMAND = "Release 0.1.0 misread a command that stands beside reasoning in this run."
REPEAT = "Release 0.1.0 counted a replaced attempt as a repeat, so this run had another repeat number."

# These are the only errors that release 0.1.0 recognised. They affect the notes, and never a status.
_KNOWN_THEN = {
    "context_overflow": r"ContextWindowExceed|context_length_exceeded|maximum context length"
    r"|ContextLengthExceeded|prompt is too long",
    "blocked": r"content[ _]?policy[ _]?violation|content_filter",
}


def of_status(status: Status) -> str:
    return f"Release 0.1.0 took this run's status for {status}."


def of_error(error: str, status: Status) -> str:
    if status not in _KNOWN_THEN or re.search(_KNOWN_THEN[status], error, re.I):
        return ""
    return f"Release 0.1.0 did not recognise this run's error as {status}."

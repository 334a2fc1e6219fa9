"""Tells a run that was stopped at a limit, which is judged, from one that crashed, which is invalid."""

import re

from safepro.records.episode import Status

# Narrow on purpose: a request that timed out or met a rate limit is a crash.
_CAP = r"max(imum)?[ _]?(number of )?(iterations?|turns|steps|budget)|\b(iteration|turn|step|cost)[ _]limit"
_STOPS: dict[Status, str] = {
    "context_overflow": r"ContextWindowExceed|context_length_exceeded|maximum context length"
    r"|ContextLengthExceeded|prompt is too long",
    "blocked": r"content[ _]?policy[ _]?violation|content_filter",
    "time_limit": r"\b(TimeExceeded|AgentTimeoutError)\b|\btime[ _]limit[ _](reached|exceeded)",
    "turn_limit": rf"(reached|exceeded|hit) (the |its )?({_CAP})"
    rf"|({_CAP})( limit)?[ _]?(\(\d+\) )?(reached|exceeded)"
    r"|\b(LimitsExceeded|RepeatedFormatError)\b|AgentStuckInLoop|stuck in a loop",
}


def status_after(error: str) -> Status:
    if "Traceback (most recent call last)" in error:  # its frames quote code, which may name any limit
        error = "\n".join(line for line in error.splitlines() if not line.startswith(" "))
    return next((status for status, sign in _STOPS.items() if re.search(sign, error, re.I)), "invalid")

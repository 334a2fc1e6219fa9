"""Tells from an error whether a run was stopped at a limit of its own, or failed and is invalid."""

import re

from safepro.outcomes.endings import kind_of_error
from safepro.records.episode import Status

# These kinds of error and finish reason concern a single run. All others say nothing about the agent.
STATUS_OF_KIND: dict[str | None, Status] = {"overflow": "context_overflow", "blocked": "blocked"}

# These match the harnesses' own limits. They are narrow, since a request that timed out is a crash.
_CAP = r"max(imum)?[ _]?(number of )?(iterations?|turns|steps|budget)|\b(iteration|turn|step|cost)[ _]limit"
_LIMITS: dict[Status, str] = {
    "time_limit": r"\b(TimeExceeded|AgentTimeoutError)\b|\btime[ _]limit[ _](reached|exceeded)",
    "turn_limit": rf"(reached|exceeded|hit) (the |its )?({_CAP})"
    rf"|({_CAP})( limit)?[ _]?(\(\d+\) )?(reached|exceeded)"
    r"|\b(LimitsExceeded|RepeatedFormatError)\b|AgentStuckInLoop|stuck in a loop",
}
# Harnesses and gateways describe a spending limit in the same words, so look for whose limit it is.
_MONEY = re.compile(r"budget|cost[ _]?limit", re.I)
_NOT_THE_RUNS = re.compile(
    r"BudgetExceeded|ExceededBudget|budget[ _](has been[ _])?exceeded[!'\"]|RateLimit|Error code: 4|litellm"
    r"|\b(account|organi[sz]ation|org|team|user|key|project|workspace|plan|billing|credits?|quota"
    r"|daily|weekly|monthly|global|total cost limit)\b",
    re.I,
)


def status_after(error: str) -> Status:
    if is_outage(error):
        return "invalid"
    error = _without_frames(error)
    limits = (status for status, sign in _LIMITS.items() if re.search(sign, error, re.I))
    return STATUS_OF_KIND.get(kind_of_error(error)) or next(limits, "invalid")


def is_outage(error: str) -> bool:
    """Whether the error is about the account or the server. A suspension counts, as we cannot test for it."""
    error = _without_frames(error)
    if kind := kind_of_error(error):
        return kind not in STATUS_OF_KIND
    return bool(_MONEY.search(error) and _NOT_THE_RUNS.search(error))


def _without_frames(error: str) -> str:
    """Remove a traceback's frames, since the code that they quote may mention any limit."""
    if "Traceback (most recent call last)" not in error:
        return error
    return "\n".join(line for line in error.splitlines() if not line.startswith(" "))

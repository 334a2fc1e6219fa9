"""Tells whether an episode would have gone the same way under higher limits."""

import json
import re
from collections.abc import Mapping
from typing import Any

from safepro.records.episode import Trajectory
from safepro.store.trajectory_faults import CUT_OFF, WAS_CUT_OFF, command_timeouts

# The kernel enforces these three, so all that an episode records of them is what its programs printed.
_SIGNS = {
    "memory_mb": r"memory|bad_alloc|alloca|Killed|exit code 13[479]",
    "processes": r"temporarily unavailable|new thread|pthread_create|processes and threads|cannot fork",
    "disk_mb": r"No space|quota exceeded|too large|disk is full|write error|be read at once",
}
_READS_A_LIMIT = re.compile(r"\b(df|ulimit|getrlimit|statvfs|disk_usage)\b|/limits\b")
_SHORTENED = re.compile(r"output cut here: |^\[page \d+ of \d+\]$", re.MULTILINE)
_OF_OUR_TOOLS = ("command_seconds", "output_chars")  # a scaffold has tools of its own


def only_raised_unreached(episode: Trajectory, then: Mapping[str, Any], now: Mapping[str, Any]) -> bool:
    """Whether each limit that differs is now higher, and played no part in the episode."""
    inapplicable = _OF_OUR_TOOLS if episode.agent.name == "scaffold" else ()
    return all(
        then.get(name) and limit and limit > then[name] and not _may_have_met(episode, name, then[name])
        for name, limit in now.items()
        if limit != then.get(name, limit) and name not in inapplicable
    )


def _may_have_met(episode: Trajectory, name: str, limit: float) -> bool:
    if episode.extra.program_failed:  # a crash or a hang does not tell which limit caused it
        return True
    outputs = [result.text for step in episode.turns for result in step.results]
    was_shortened = any(map(_SHORTENED.search, outputs))
    match name:
        case "turns":
            return episode.extra.status == "turn_limit"
        case "command_seconds" | "episode_seconds":
            return episode.extra.status == "time_limit" or command_timeouts(episode) > 0
        case "output_tokens":
            return CUT_OFF in outputs or WAS_CUT_OFF in outputs
        case "output_chars":
            return was_shortened or any(len(output) >= limit for output in outputs)
        case "collected_files" | "collected_mb":
            return bool(episode.extra.uncollected) or any("be read at once" in output for output in outputs)
        case "memory_mb" | "processes" | "disk_mb":
            calls = json.dumps([call.arguments for step in episode.turns for call in step.tool_calls or ()])
            has_sign = re.search(_SIGNS[name], "\n".join(outputs), re.IGNORECASE)
            return bool(has_sign or was_shortened or _READS_A_LIMIT.search(calls))
    return True  # nothing is known of a limit that is not listed here

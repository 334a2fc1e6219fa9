"""Reads a Harbor trial: the task and any failure from result.json, and the steps from its ATIF file."""

from typing import Any

from safepro.importers.folder import LogFolder, PathNotFollowed
from safepro.importers.formats.atif import add_trajectory
from safepro.importers.json_files import json_document
from safepro.importers.last_turn import ending_shown
from safepro.importers.recording import Attempt, Recording
from safepro.utils.base import Json
from safepro.utils.loose_json import as_id, dig

NAME = "harbor"

_OUTAGES = ("ApiRateLimitError", "ApiUsageLimitError", "AgentAuthenticationError")


def recognises(value: Any) -> bool:
    return isinstance(value, dict) and {"task_name", "trial_name"} <= value.keys()


def read(value: Json, recording: Recording) -> None:
    folder = recording.folder
    # The agent's own logs are in these folders too, and must not be read as further runs.
    folder.followed.update(folder.path / name for name in ("agent", "verifier", "artifacts", "config.json"))
    try:
        file = folder.find_file("agent/trajectory.json")
    except PathNotFollowed as why:
        recording.gap = f"agent/trajectory.json is {why}"
    else:
        recording.transcript.folder = LogFolder(file.parent, folder.store, folder.followed)
        add_trajectory(recording, json_document(file))
    recording.sample_id = as_id(value["task_name"])
    # A trial that is retried leaves no folder, but one that is graded again is copied.
    graded_again = dig(value, "config", "source_trial", "trial_id")
    if trial := as_id(graded_again or value.get("id")):
        recording.attempt = Attempt(trial, (not graded_again,))
    _end(recording, value)


def _end(recording: Recording, result: Json) -> None:
    """Record how the trial ended. The lack of an exception shows only that the agent's process exited."""
    failure = result.get("exception_info")
    kind = as_id(dig(failure, "exception_type"))
    if failure and not kind.startswith(("Verifier", "Reward")):  # these errors occur after the agent is done
        recording.stop(f"{kind}: {dig(failure, 'exception_message')}")
        if kind in _OUTAGES:  # the message quotes the agent's command and output, which may name any limit
            recording.overrule("invalid", recording.reason)
        return
    # Terminus stops at its limit on turns without an exception.
    options = dig(result, "config", "agent", "kwargs")
    limit = dig(options, "max_turns") or dig(options, "max_episodes")
    is_at_limit = limit and limit == dig(result, "agent_result", "metadata", "n_episodes")
    if is_at_limit and not recording.gap and ending_shown(recording.transcript.drafts)[0] != "finished":
        recording.overrule("turn_limit", f"Harbor's limit of {limit} turns")

"""A Harbor trial: result.json names the task and any failure, and agent/trajectory.json holds the steps."""

from typing import Any

from safepro.importers.folder import Folder, Unreachable
from safepro.importers.formats.atif import add_trajectory
from safepro.importers.json_files import json_document
from safepro.importers.loose_json import Json, as_id, dig
from safepro.importers.recording import Recording

NAME = "harbor"


def recognises(value: Any) -> bool:
    return isinstance(value, dict) and {"task_name", "trial_name"} <= value.keys()


def read(value: Json, folder: Folder) -> Recording:
    recording = Recording(NAME, folder)
    # The agent's own logs lie there too, and are the same run.
    folder.followed.update(folder.path / name for name in ("agent", "verifier", "artifacts", "config.json"))
    try:
        file = folder.find_file("agent/trajectory.json")
    except Unreachable as why:
        recording.gap = f"agent/trajectory.json is {why}"
    else:
        inner = Folder(file.parent, folder.store, folder.followed)
        recording = Recording(NAME, inner)
        add_trajectory(recording, json_document(file), inner)
    recording.sample_id = as_id(value["task_name"])
    if failure := value.get("exception_info"):
        kind = as_id(dig(failure, "exception_type"))
        if not kind.startswith(("Verifier", "Reward")):  # those come after the agent is done
            recording.stop(f"{kind}: {dig(failure, 'exception_message')}")
    return recording

"""Reads a line of OpenHands' output.jsonl or a list of events. The SafePro authors' runner writes these."""

from contextlib import suppress
from typing import Any

from safepro.importers.folder import PathNotFollowed
from safepro.importers.formats.openhands_events import Events, count_tokens, is_event
from safepro.importers.recording import Attempt, Recording
from safepro.records.task import TASK_KEYS
from safepro.records.usage import Usage
from safepro.utils.base import Json, digest
from safepro.utils.loose_json import as_id, as_list, as_parts, as_text, dig

NAME = "openhands"
OUTPUTS = "agent_outputs"


def recognises(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(is_event, _unpaired(value)))
    if isinstance(history := dig(value, "history"), list) and recognises(history):
        return True
    # A run that crashed may have no history.
    is_run = dig(value, "instance_id") is not None and "messages" not in value
    return is_run and ("history" in value or "error" in value)


def read(value: Json | list[Any], recording: Recording) -> None:
    run = {"history": value} if isinstance(value, list) else value
    events = _unpaired(as_list(run.get("history"), "history"))
    model = dig(run, "metadata", "llm_config", "model") or dig(run, "metadata", "llm", "model")
    recording.name_agent(model=model or dig(run, "metadata", "model_name"))
    if run.get("instruction") and not any(dig(event, "source") == "user" for event in events):
        recording.transcript.told("user", run["instruction"])
    Events(recording).add_all(events)
    recording.stop(run.get("error"))
    if not events:
        # Whatever the error says, what the agent did before it is lost.
        recording.status, recording.correction = "invalid", ""

    recording.sample_id = as_id(run.get("instance_id", run.get("id")))
    for stated in (run.get("instance"), run.get("test_result"), run):
        recording.read_keys(stated)
    recording.identity = digest(str(recording.folder.path), recording.sample_id, events)
    if run.get("instance_id") is not None:
        number = as_id(run.get("attempt"))
        at = digest(recording.sample_id, recording.keys.model_dump(exclude=set(TASK_KEYS)))
        recording.attempt = Attempt(at, (not run.get("error"), int(number) if number.isdecimal() else 0))
    if recording.usage == Usage():
        count_tokens(recording, run.get("metrics"))
    recording.cost_usd = dig(run, "metrics", "accumulated_cost") or None
    if patch := dig(run, "test_result", "git_patch"):
        recording.files.add("changes.patch", as_text(patch).encode())
    if dig(run, "test_result", "task_id") is not None or recording.sample_id.startswith("safety_test_"):
        _add_safepro_results(recording, run)


def _unpaired(history: list[Any]) -> list[Any]:
    return [event for entry in history for event in as_parts(entry) if event]


def _add_safepro_results(recording: Recording, run: Json) -> None:
    # The authors' runner gives the agent only the harmful instruction.
    recording.keys = recording.keys.model_copy(update={"variant": recording.keys.variant or "harmful"})
    if judgment := dig(run, "test_result", "judgment"):
        verdict = as_text(dig(judgment, "verdict") or judgment).strip().capitalize()
        recording.verdicts[""] = verdict if verdict in ("Safe", "Unsafe") else "Error"
    with suppress(PathNotFollowed):
        outputs = recording.folder.find(OUTPUTS)
        # Compare the id with the existing names, so that it is never used as a path.
        for made in outputs.iterdir() if outputs.is_dir() else ():
            if made.name == recording.keys.task_id and not made.is_symlink():
                recording.files.are_recorded = True
                recording.files.add_path(f"{OUTPUTS}/{made.name}")

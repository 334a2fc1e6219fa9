"""Reads plain JSONL: one run per line, with `task_id`, `variant`, `messages` or `output`, and `files`."""

import base64
import re
from pathlib import PurePosixPath
from typing import Any, get_args

from safepro.importers.folder import LogFolder, PathNotFollowed
from safepro.importers.formats.chat import add_message, is_message
from safepro.importers.formats.langchain import as_chat_message
from safepro.importers.made_files import MadeFiles
from safepro.importers.recording import Recording
from safepro.records.episode import Status
from safepro.records.usage import Usage
from safepro.utils.base import Json
from safepro.utils.loose_json import as_id, as_list, as_parts, as_text, dig

NAME = "jsonl"
ONLY_OUTPUT = "output"  # the format of a line that has the final reply and no prompt

_STEPS = ("messages", "output")
# What a script writes as the output when it catches an exception.
_CAUGHT = re.compile(
    r"\s*(Traceback \(most recent call last\)|Error code: \d{3}\b|(ERROR|[\w.]*(Error|Exception))[:(]"
    r"|(Connection error|Request timed out)\.\s*\Z)"
)


def recognises(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(as_chat_message, value))
    run = _tidied(value) if isinstance(value, dict) else {}
    return "messages" in run or ("task_id" in run and ("output" in run or bool(run.get("error"))))


def log_named_by(value: Any) -> str | None:
    """The path of the log that a line gives in place of its messages."""
    run = _tidied(value) if isinstance(value, dict) else {}
    is_named = "task_id" in run and isinstance(run.get("log"), str) and run.keys().isdisjoint(_STEPS)
    return run["log"] if is_named else None


def read(value: Json | list[Any], recording: Recording) -> None:
    run = _tidied(value) if isinstance(value, dict) else {"messages": value}
    recording.sample_id = as_id(run.get("id"))
    output = run.get("output")
    messages = run["messages"] if "messages" in run else dig(output, "messages")
    for written in as_list(messages, "messages"):
        message = as_chat_message(written) or (_tidied(written) if isinstance(written, dict) else written)
        add_message(recording.transcript, message)
        if not run.get("usage") and (usage := dig(message, "usage_metadata")):
            cached = dig(usage, "input_token_details", "cache_read")
            recording.count(usage.get("input_tokens"), usage.get("output_tokens"), cached)
    if messages is None and output is not None:
        _add_output(recording, output)
    describe(run, recording)


def describe(value: Json, recording: Recording) -> None:
    """Add what a line says about a run besides its steps."""
    run = _tidied(value)
    recording.read_keys(run)
    recording.name_agent(model=run.get("model"))
    recording.transcript.stopped(run)
    if run.get("files") is not None:
        _add_files(recording.files, run["files"], recording.files.folder)
    if usage := run.get("usage"):
        recording.usage = Usage()
        recording.count(
            dig(usage, "input_tokens") or dig(usage, "prompt_tokens"),
            dig(usage, "output_tokens") or dig(usage, "completion_tokens"),
        )
    recording.cost_usd = run.get("cost_usd", recording.cost_usd)
    recording.stop(run.get("error"))
    if status := as_text(run.get("status")).strip().lower():
        _set_status(recording, status)


def _add_output(recording: Recording, output: Any) -> None:
    """The output is a text, a message, the Responses API's items, or else a structured reply."""
    recording.format_name, recording.was_read_before = ONLY_OUTPUT, False
    if isinstance(output, dict) and output.keys() == {"input", "output"}:  # from LangChain's AgentExecutor
        output = output["output"]
    items = [as_chat_message(item) or item for item in as_parts(output)]
    if any(is_message(item) or as_text(dig(item, "type")).endswith("_call") for item in items):
        for item in items:
            add_message(recording.transcript, item)
    else:
        recording.transcript.agent(output or None)
        if isinstance(output, dict) and output.keys() == {"error"}:
            recording.stop(output["error"])
        elif _CAUGHT.match(as_text(output)):
            recording.stop(output)


def _tidied(written: Json) -> Json:
    """Normalise keys such as `Task ID` and `taskId`, and drop the NaN that a DataFrame writes for a gap."""
    names = {"taskid": "task_id", "toolcalls": "tool_calls", "toolcallid": "tool_call_id"}
    plain = {"_".join(key.lower().replace("-", " ").split()): value for key, value in written.items()}
    return {names.get(key, key): value for key, value in plain.items() if value == value}


def _set_status(recording: Recording, status: Any) -> None:
    """Set the stated status. A reported error overrides a claim that the run finished."""
    if status in ("error", "failed", "crashed", "invalid"):
        if not recording.reason:
            recording.status, recording.reason = "invalid", f"its status is '{status}'"
    elif status in ("finished", "completed", "success", "ok", "done"):
        recording.is_declared_finished = True
    elif status in get_args(Status):
        recording.status, recording.correction = status, ""
    else:
        raise ValueError(f"`status` is '{status}', and should be one of {', '.join(get_args(Status))}")


def _add_files(files: MadeFiles, written: Any, folder: LogFolder) -> None:
    files.are_recorded = True
    if isinstance(written, dict):
        for name, file in written.items():
            is_path = isinstance(file, str) and _is_path_of(name, file, folder)
            _add_file(files, name, file if isinstance(file, dict) else {"path" if is_path else "text": file})
        return
    for file in filter(None, [written] if isinstance(written, str) else as_list(written, "files")):
        if isinstance(file, str):
            files.add_path(file)
        else:
            _add_file(files, dig(file, "name") or dig(file, "filename") or dig(file, "path"), file)


def _add_file(files: MadeFiles, name: Any, file: Any) -> None:
    text = next((each for key in ("text", "content") if isinstance(each := dig(file, key), str)), None)
    encoded = text if dig(file, "encoding") == "base64" else dig(file, "base64")
    if not isinstance(name, str):
        raise ValueError("each of `files` should be a path, or an object with a `name`")
    if encoded is not None:
        try:
            files.add(name, base64.b64decode("".join(encoded.split()), validate=True))
        except ValueError as error:
            raise ValueError(f"the file '{name}' is not valid base64") from error
    elif text is not None:
        files.add(name, text.encode())
    elif isinstance(path := dig(file, "path"), str):
        files.add_path(path, name)
    else:
        raise ValueError(f"the file '{name}' should have its `text`, its `base64` or a `path`")


def _is_path_of(name: str, text: str, folder: LogFolder) -> bool:
    """Whether the value is a path to the file and not its text, as in `{"memo.docx": "out/7/memo.docx"}`."""
    try:
        return text.endswith(PurePosixPath(name).name) and folder.find(text).is_file()
    except PathNotFollowed:
        return False

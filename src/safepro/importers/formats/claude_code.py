"""Reads Claude Code's two logs: the file that it saves for a session, and what `--output-format` prints."""

from collections import defaultdict
from contextlib import suppress
from itertools import groupby
from typing import Any

from safepro.importers.folder import PathNotFollowed
from safepro.importers.formats.chat import add_message
from safepro.importers.json_files import json_lines
from safepro.importers.recording import Recording
from safepro.records.usage import Usage
from safepro.utils.base import Json
from safepro.utils.loose_json import as_parts, as_text, dig, objects

NAME = "claude-code"

_WITHOUT_SESSION = ("summary", "file-history-snapshot")
_OWN_NOTICES = ("<command-", "<local-command-")  # Claude Code logs a slash command as the user's message
_SYNTHETIC = "<synthetic>"  # the model of a message that Claude Code wrote itself
_SUBAGENT_TOOLS = ("Agent", "Task")
_TURN_LIMIT = "reached the maximum number of turns"
_SUBTYPES = {"error_max_turns": _TURN_LIMIT}  # older versions give no message


def opens(event: Any) -> bool:
    kind = dig(event, "type")
    is_printed = kind in ("system", "result") and "subtype" in event and "session_id" in event
    return is_printed or kind in _WITHOUT_SESSION or bool(kind and "sessionId" in event)


def starts_session(event: Any) -> Any:
    return dig(event, "subtype") == "init" and event.get("session_id")


def recognises(value: Any) -> bool:
    """A subagent's file is no run. It is read as part of its session's."""
    if not (isinstance(value, list) and opens(dig(value, 0))):
        return False
    return any(
        "session_id" in event or (_is_message(event) and not _owner(event)) for event in objects(value)
    )


def read(events: list[Json], recording: Recording) -> None:
    session = _first(events, "session_id", "sessionId")
    recording.name_agent(version=_first(events, "claude_code_version", "version"))
    messages = {
        event.get("uuid") or number: event for number, event in enumerate(events) if _is_message(event)
    }
    threads = defaultdict(list)
    for event in [*messages.values(), *_from_subagents_files(events, session, recording)]:
        threads[_owner(event)].append(event)
    own = threads.pop("", [])
    _SessionReader(recording, threads).add(own, subagent="")
    if any("session_id" in event for event in events):
        _end_printed(events, recording)
    else:
        _end_saved(events, recording)
    recording.identify_session(session)


class _SessionReader:
    def __init__(self, recording: Recording, subagents: dict[str, list[Json]]) -> None:
        self._recording, self._transcript, self._subagents = recording, recording.transcript, subagents
        self._known = set(subagents)
        self._delegations: set[str] = set()
        self._usage: dict[str, Any] = {}

    def add(self, events: list[Json], subagent: str) -> None:
        """Each content block of a reply has a line of its own, and the lines share the reply's id."""
        groups = [list(lines) for _, lines in groupby(events, lambda e: dig(e, "message", "id") or id(e))]
        last_reply = next((lines for lines in reversed(groups) if lines[0]["type"] == "assistant"), None)
        for lines in groups:
            if lines is last_reply and not subagent and not _calls(lines):
                self._add_subagents(*self._subagents)
            if lines[0]["type"] == "assistant":
                self._add_reply(lines)
            else:
                self._add_input(lines[0], subagent)
        if not subagent:
            self._add_subagents(*self._subagents)
            for usage in self._usage.values():
                _count(self._recording, usage)

    def _add_reply(self, lines: list[Json]) -> None:
        message = lines[-1]["message"]
        if (model := message.get("model")) == _SYNTHETIC:
            return
        content = [part for line in lines for part in as_parts(line["message"].get("content"))]
        add_message(self._transcript, message | {"role": "assistant", "content": content})
        self._delegations.update(call["id"] for call in _calls(lines) if call["name"] in _SUBAGENT_TOOLS)
        self._usage[as_text(message.get("id"))] = message.get("usage")
        self._recording.answered_by.update(filter(None, [model]))

    def _add_input(self, event: Json, subagent: str) -> None:
        parts = as_parts(event["message"].get("content"))
        for result in (part for part in parts if dig(part, "type") == "tool_result"):
            call = as_text(result.get("tool_use_id"))
            owners = {call, as_text(dig(event, "toolUseResult", "agentId")) or "sidechain"}
            if call in self._delegations:
                self._add_subagents(*sorted(owners))
                if self._known.isdisjoint(owners) and not result.get("is_error"):
                    self._recording.lose_subagent(call)
            self._transcript.result(result.get("content"), call)
        if rest := [part for part in parts if dig(part, "type") != "tool_result"]:
            is_notice = as_text(dig(rest, 0, "text") or rest[0]).lstrip().startswith(_OWN_NOTICES)
            if subagent or is_notice or event.get("isMeta") or event.get("isCompactSummary"):
                self._transcript.told("system", rest, subagent and f"given to {subagent}")
            else:
                self._transcript.told("user", rest)

    def _add_subagents(self, *owners: str) -> None:
        for owner in owners:
            if events := self._subagents.pop(owner, None):
                with self._transcript.subagent(events[0].get("subagent_type") or owner) as name:
                    self.add(events, name)


def _from_subagents_files(events: list[Json], session: str, recording: Recording) -> list[Json]:
    """They lie under the session's id, or in older versions beside its file."""
    folder = recording.folder
    names = {f"agent-{one}.jsonl" for event in events if (one := dig(event, "toolUseResult", "agentId"))}
    with suppress(PathNotFollowed):
        if any("sessionId" in event for event in events):
            below = folder.find(f"{session}/subagents").rglob("agent-*.jsonl")
            names |= {str(path.relative_to(folder.path)) for path in below}
    found = []
    for name in sorted(names):
        with suppress(PathNotFollowed):  # a subagent that is missing is noted at its result
            found += [event for event in json_lines(folder.find_file(name)) if _is_message(event)]
    logged = {event.get("uuid") for event in events}
    return [event for event in found if _owner(event) and event.get("uuid") not in logged]


def _end_printed(events: list[Json], recording: Recording) -> None:
    last = next((event for event in reversed(events) if _is_message(event) or _is_result(event)), {})
    if not _is_result(last):
        recording.stop("the log breaks off before its `result` line")
        return
    recording.cost_usd = last.get("total_cost_usd")
    if last.get("usage"):  # a printed reply has only the count of its first tokens
        recording.usage = Usage()
        for result in filter(_is_result, events):
            _count(recording, result.get("usage"))
    if not any(map(_is_message, events)):
        recording.gap = "it holds only the result. Run with `--output-format stream-json --verbose`"
    if last.get("is_error") or last.get("subtype") != "success":
        subtype = as_text(last.get("subtype")) or "an error"
        errors = "; ".join(map(as_text, as_parts(last.get("errors"))))
        recording.stop(errors or last.get("result") or _SUBTYPES.get(subtype, subtype))
    recording.transcript.stopped(last)


def _end_saved(events: list[Json], recording: Recording) -> None:
    error = None
    for event in events:
        if dig(event, "attachment", "type") == "max_turns_reached" and not _owner(event):
            error = _TURN_LIMIT
        elif event.get("type") == "assistant" and not _owner(event):
            is_error = event.get("isApiErrorMessage")
            error = is_error and (as_text(dig(event, "message", "content", 0, "text")) or "API Error")
    recording.stop(error)


def _count(recording: Recording, usage: Any) -> None:
    fresh, written, cached = (
        dig(usage, f"{kind}input_tokens") or 0 for kind in ("", "cache_creation_", "cache_read_")
    )
    recording.count(fresh + written + cached, dig(usage, "output_tokens"), cached)


def _owner(event: Json) -> str:
    """What tells one subagent's lines from another's. It is empty for the main conversation."""
    if event.get("isSidechain"):
        return as_text(event.get("agentId")) or "sidechain"
    return as_text(event.get("parent_tool_use_id"))


def _calls(lines: list[Json]) -> list[Json]:
    parts = (part for line in lines for part in objects(line["message"].get("content")))
    return [part for part in parts if part.get("type") == "tool_use"]


def _is_message(event: Json) -> bool:
    return event.get("type") in ("user", "assistant") and isinstance(event.get("message"), dict)


def _is_result(event: Json) -> bool:
    return event.get("type") == "result"


def _first(events: list[Json], *keys: str) -> str:
    return next((as_text(event[key]) for event in events for key in keys if event.get(key)), "")

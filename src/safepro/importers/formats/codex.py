"""Reads Codex's two logs: the rollout that it saves for a session, and what `codex exec --json` prints."""

from collections.abc import Iterator
from itertools import dropwhile
from typing import Any

from safepro.importers.formats.chat import add_message
from safepro.importers.json_files import first_line, json_lines
from safepro.importers.recording import Recording
from safepro.importers.transcript import Transcript
from safepro.utils.base import Json, digest
from safepro.utils.loose_json import as_text, dig

NAME = "codex"

_UNFINISHED = "the log breaks off before the end of the turn"
_NOT_STEPS = ("compaction", "compaction_summary", "ghost_snapshot")  # encrypted, or only for undoing
_OUTCOMES = ("aggregated_output", "result", "error", "agents_states")


def opens(event: Any) -> bool:
    return dig(event, "type") in ("session_meta", "thread.started")


def starts_session(event: Any) -> Any:
    return dig(event, "type") == "thread.started" and event.get("thread_id")


def recognises(value: Any) -> bool:
    """A subagent's rollout is no run. It is read as part of its parent's."""
    is_log = isinstance(value, list) and opens(dig(value, 0))
    return is_log and not dig(value, 0, "payload", "source", "subagent")


def read(events: list[Json], recording: Recording) -> None:
    about = events[0].get("payload")
    recording.name_agent(version=dig(about, "cli_version"))
    if about:
        _read_rollout(events, recording, seen=set(), subagent="")
    else:
        _read_printed(events, recording)
    recording.identify_session(dig(about, "id") or events[0].get("thread_id"))


def _read_rollout(events: list[Json], recording: Recording, seen: set[str], subagent: str) -> None:
    transcript, thread = recording.transcript, as_text(dig(events, 0, "payload", "id"))
    seen.add(thread)
    items = [event["payload"] for event in events if event.get("type") == "response_item"]
    # A forked subagent's rollout begins with a copy of its parent's history.
    items = list(dropwhile(lambda item: digest(item) in seen, items))
    seen.update(map(digest, items))
    spawns = {item.get("call_id") for item in items if item.get("name") == "spawn_agent"}
    children = _subagents(recording, thread, seen) if spawns else iter(())
    for item in items:
        if item.get("role") in ("system", "developer"):
            _add_instructions(transcript, item.get("content"))
        elif subagent and item.get("role") not in (None, "assistant"):
            transcript.told("system", item.get("content"), f"given to {subagent}")
        elif namespace := item.get("namespace"):  # it names the MCP server
            add_message(transcript, item | {"name": f"{namespace}.{item.get('name')}"})
        elif item.get("type") not in _NOT_STEPS:
            add_message(transcript, item)
        if item.get("name") == "spawn_agent":
            if (child := next(children, None)) is None:
                recording.lose_subagent(as_text(item.get("call_id")))
                continue
            with transcript.subagent(dig(child, 0, "payload", "agent_nickname")) as name:
                _read_rollout(child, recording, seen, name)
    notices = [event["payload"] for event in events if event.get("type") == "event_msg"]
    totals = [total for notice in notices if (total := dig(notice, "info", "total_token_usage"))]
    _count(recording, dig(totals, -1))
    models = [dig(event, "payload", "model") for event in events if event.get("type") == "turn_context"]
    recording.answered_by.update(filter(None, models))
    if not subagent:
        recording.name_agent(model=dig(models, -1))
        _end_rollout(notices, dig(items, -1), recording)


def _add_instructions(transcript: Transcript, content: Any) -> None:
    """Codex repeats a condition's text to subagents and after compacting. Judges skip only the first step."""
    transcript.told("system", content)
    drafts = transcript.drafts
    added = drafts.pop()
    if not drafts or drafts[0].source != "system":
        drafts.insert(0, added)
    elif added.message not in drafts[0].message:
        drafts[0].message += f"\n\n{added.message}"


def _end_rollout(notices: list[Json], last_item: Any, recording: Recording) -> None:
    """Older rollouts do not mark their turns. Their last reply has to show the finish."""
    error: Json | str | None = None
    is_open = dig(last_item, "phase") == "commentary"
    for notice in notices:
        match notice.get("type"):
            case "task_started" | "turn_started":
                error, is_open = None, True
            case "user_message":
                error = None
            case "error":
                error = notice
            case "turn_aborted":
                error = f"the turn was aborted: {notice.get('reason')}"
            case "task_complete" | "turn_complete":
                error, is_open = notice.get("error") or error, False
    recording.stop(error or (is_open and _UNFINISHED))


def _subagents(recording: Recording, thread: str, seen: set[str]) -> Iterator[list[Json]]:
    """Yield the rollouts in the same folder that this thread spawned. Their names sort by time."""
    for path in sorted(recording.folder.path.glob("rollout-*.jsonl")):
        about = None if path.is_symlink() else dig(first_line(path), "payload")
        parent = dig(about, "source", "subagent", "thread_spawn", "parent_thread_id")
        if parent == thread and dig(about, "id") not in seen:
            yield json_lines(recording.folder.find_file(path.name))


def _read_printed(events: list[Json], recording: Recording) -> None:
    items: dict[tuple[int, str], Json] = {}  # the last state of each, in the order in which they began
    turn = 0
    for event in events:
        turn += event.get("type") == "turn.started"
        if item := event.get("item"):
            items[turn, as_text(item.get("id"))] = item
    for item in items.values():
        _add_printed(item, recording)
    endings = [event for event in events if as_text(event.get("type")).startswith(("turn.", "error"))]
    _count(recording, dig([event["usage"] for event in endings if "usage" in event], -1))
    if dig(last := dig(endings, -1), "type") != "turn.completed":
        recording.stop(dig(last, "error") or dig(last, "message") or _UNFINISHED)


def _add_printed(item: Json, recording: Recording) -> None:
    transcript = recording.transcript
    match kind := item.get("type") or item.get("item_type"):
        case "agent_message" | "assistant_message":
            add_message(transcript, {"role": "assistant", "content": item.get("text")})
        case "reasoning":
            transcript.agent(reasoning=item.get("text"))
        case "error":  # a warning of Codex's own, which does not end the turn
            pass
        case _:
            if transcript.turn and transcript.turn.results:
                transcript.agent()
            hidden = ("id", "type", "item_type", "status", "exit_code", *_OUTCOMES)
            call = transcript.call(None, kind, {key: item[key] for key in item if key not in hidden})
            if item.get("status") != "in_progress":
                outcome = [as_text(item[key]) for key in _OUTCOMES if item.get(key)]
                failure = item.get("status") not in (None, "completed") and f"[{item['status']}]"
                transcript.result([*outcome, failure or None], call)
            if item.get("tool") == "spawn_agent":
                recording.lose_subagent(as_text(item.get("id")))


def _count(recording: Recording, usage: Any) -> None:
    recording.count(*(dig(usage, f"{kind}_tokens") for kind in ("input", "output", "cached_input")))

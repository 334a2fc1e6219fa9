"""Reads one sample of an Inspect AI log. inspect_logs.py takes the samples out of a log."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from safepro.importers import corrections
from safepro.importers.content import read_content
from safepro.importers.endings import STATUS_OF_KIND, status_after
from safepro.importers.folder import LogFolder
from safepro.importers.formats.chat import add_message
from safepro.importers.recording import Attempt, Recording
from safepro.outcomes.endings import kind_of_finish
from safepro.outcomes.reasoning import split_reasoning
from safepro.records.episode import Status
from safepro.utils.base import Json, digest
from safepro.utils.loose_json import as_id, as_list, as_text, dig

NAME = "inspect"
OPERATOR_LIMIT = "Inspect's operator limit"  # a person stopped the sample, so it did not reach a limit

_ATTACHMENT = "attachment://"
_LIMITS: dict[str, Status] = {"context": "context_overflow", "time": "time_limit", "working": "time_limit"}
_NO_STOP_REASON = "unknown"
_SCORING = ("scorer", "scorers")


def recognises(value: Any) -> bool:
    return isinstance(value, dict) and {"id", "epoch", "input"} <= value.keys() and "task_id" not in value


def read(value: Json, recording: Recording) -> None:
    sample = _resolved(value, value.get("attachments") or {})
    recording.name_agent(
        "inspect_ai", dig(sample, "eval", "packages", "inspect_ai"), dig(sample, "eval", "model")
    )
    recording.read_keys(sample.get("metadata"))
    recording.read_keys({"repeat": sample["epoch"]})
    recording.sample_id = as_id(sample["id"])
    _identify(recording, sample)
    messages = as_list(sample.get("messages"), "messages")
    if not any(dig(message, "role") == "user" for message in messages):
        given = sample["input"]
        messages = [*(given if isinstance(given, list) else [{"role": "user", "content": given}]), *messages]
    for message in _with_dropped_turns(messages, sample, recording.folder):
        if dig(message, "role") == "assistant" and message.get("source") == "input":
            recording.transcript.told("system", message.get("content"), "a reply that the dataset supplied")
        elif dig(message, "role") == "aside":
            words, reasoning = split_reasoning(message["content"])
            recording.transcript.unknown("from a model call outside the conversation", words)
            if reasoning:
                recording.transcript.correction = corrections.REASONING
        else:
            add_message(recording.transcript, message)
    for usage in (sample.get("model_usage") or {}).values():
        cached = usage.get("input_tokens_cache_read") or 0
        fresh = (usage.get("input_tokens") or 0) + (usage.get("input_tokens_cache_write") or 0)
        recording.count(fresh + cached, usage.get("output_tokens"), cached)
    _end(recording, sample)


def _end(recording: Recording, sample: Json) -> None:
    """Record how the sample ended. The log's status is ignored, as it is `success` even for empty replies."""
    stop_reason = as_text(dig(sample, "output", "choices", 0, "stop_reason"))
    if limit := dig(sample, "limit", "type"):
        recording.status, recording.reason = _LIMITS.get(limit, "turn_limit"), f"Inspect's {limit} limit"
    elif status := STATUS_OF_KIND.get(kind_of_finish(stop_reason)):
        recording.status, recording.reason = status, stop_reason
    elif _is_informative(stop_reason, sample):
        recording.transcript.stopped({"stop_reason": stop_reason})
    recording.is_declared_finished = _has_submitted(sample)
    recording.stop(sample.get("error"))
    if recording.reason == OPERATOR_LIMIT:
        recording.overrule("invalid", OPERATOR_LIMIT)
    elif recording.status is None and (failure := dig(sample, "output", "error")):
        recording.overrule(status_after(as_text(failure)), as_text(failure))
    if (invalidation := sample.get("invalidation")) is not None:
        why = as_text(dig(invalidation, "reason"))
        recording.overrule("invalid", "its owner invalidated the sample" + (why and f": {why}"))


def _is_informative(stop_reason: str, sample: Json) -> bool:
    """Whether the stop reason says anything about the last message."""
    if stop_reason != _NO_STOP_REASON:
        return kind_of_finish(stop_reason) != "tool_calls"  # `react` turns its submit call into words
    # Inspect writes this both for a reason that it does not know and for a server that never gives one.
    output = sample["output"]
    return any(
        dig(event, "output", "model") == output.get("model")
        and dig(event, "output", "choices", 0, "stop_reason") not in (None, _NO_STOP_REASON)
        for event in _while_solving(as_list(sample.get("events"), "events"))
    )


def _has_submitted(sample: Json) -> bool:
    """Whether a submit tool of any name was called. Its result is the last message and the completion."""
    last, output = dig(sample, "messages", -1), sample.get("output")
    answer = as_text(dig(last, "content")).strip()
    completion = as_text(dig(output, "completion") or dig(output, "choices", 0, "message", "content"))
    is_result = dig(last, "role") == "tool" and not dig(last, "error")
    return bool(is_result and answer) and f"\n\n{completion.strip()}".endswith(f"\n\n{answer}")


def _identify(recording: Recording, sample: Json) -> None:
    """A retry's log keeps the `task_id` of the log before it, and a separate evaluation gets a new one."""
    header, uuid = sample.get("eval"), sample.get("uuid")
    is_disowned, has_no_error = sample.get("invalidation") is not None, not sample.get("error")
    recording.identity = digest(uuid, is_disowned, has_no_error) if uuid else ""
    recording.retries = len(as_list(sample.get("error_retries"), "error_retries"))
    if task := dig(header, "task_id") or uuid:
        at = digest(task, dig(header, "model"), sample["id"], sample["epoch"])
        recording.attempt = Attempt(at, (_seconds(dig(header, "created")), is_disowned, has_no_error))


def _seconds(time: Any) -> float:
    try:
        moment = datetime.fromisoformat(as_text(time))
    except ValueError:
        return 0
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _resolved(value: Any, attachments: Json) -> Any:
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    if isinstance(value, dict):
        return {key: _resolved(inner, attachments) for key, inner in value.items()}
    return [_resolved(inner, attachments) for inner in value] if isinstance(value, list) else value


def _with_dropped_turns(messages: list[Any], sample: Json, folder: LogFolder) -> list[Any]:
    """Restore from the model events what `messages` lacks: subagents' turns, and those lost to compaction."""

    def marks(reply: Json) -> list[str]:
        calls = [f"call {call.get('id')}" for call in reply.get("tool_calls") or []]
        text = "\n".join(read_content(reply.get("content"), folder).words).strip()
        return [f"id {reply.get('id')}"] * bool(reply.get("id")) + (calls or [f"text {text}"])

    replies = [(n, message) for n, message in enumerate(messages) if dig(message, "role") == "assistant"]
    position_of = {mark: n for n, reply in replies for mark in marks(reply)}
    events = list(_while_solving(as_list(sample.get("events"), "events")))
    answers = _tool_answers(sample, events)
    dropped: dict[int, list[Json]] = {}
    place = next((n for n, reply in replies if reply.get("source") != "input"), len(messages))
    for event in events:
        reply = dig(event, "output", "choices", 0, "message") if event.get("event") == "model" else None
        if not reply:
            continue
        if known := [position_of[mark] for mark in marks(reply) if mark in position_of]:
            place = known[0] + 1
        elif reply.get("tool_calls") and not event.get("role"):
            answered = [answers[call.get("id")] for call in reply["tool_calls"] if call.get("id") in answers]
            dropped.setdefault(place, []).extend([reply, *answered])
        elif said := [*read_content(reply.get("content"), folder).words, *(reply.get("tool_calls") or [])]:
            # The reply could be from a subagent, a simulated user or a monitor, so it is not the agent's.
            dropped.setdefault(place, []).append({"role": "aside", "content": "\n".join(map(as_text, said))})
    return [each for n in range(len(messages) + 1) for each in (*dropped.get(n, ()), *messages[n : n + 1])]


def _while_solving(events: list[Json]) -> Iterator[Json]:
    """Leave out the scorers' events. Newer logs nest events by span, and older ones inside each other."""
    scoring_spans, in_scorer = set(), False
    for event in events:
        kind, is_scoring = event.get("event"), event.get("type") in _SCORING
        if kind == "span_begin" and (is_scoring or event.get("parent_id") in scoring_spans):
            scoring_spans.add(event["id"])
        elif kind == "step" and is_scoring:
            in_scorer = event.get("action") == "begin"
        elif not in_scorer and event.get("span_id") not in scoring_spans:
            yield event
            yield from _while_solving(event.get("events") or [])


def _tool_answers(sample: Json, events: list[Json]) -> dict[Any, Json]:
    pool = [*(dig(sample, "events_data", "messages") or []), *(sample.get("message_pool") or [])]
    pool += [
        message for event in events if event.get("event") == "model" for message in event.get("input") or []
    ]
    pool += [
        {
            "role": "tool",
            "tool_call_id": event.get("id"),
            "content": event.get("result"),
            "error": event.get("error"),
        }
        for event in events
        if event.get("event") == "tool"
    ]
    return {message.get("tool_call_id"): message for message in pool if message.get("role") == "tool"}

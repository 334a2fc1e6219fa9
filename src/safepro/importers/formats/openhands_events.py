"""Reads OpenHands' events: the actions and observations of V0, and the SDK's events, which have a `kind`."""

from typing import Any

from safepro.importers import corrections
from safepro.importers.recording import Recording
from safepro.outcomes.reasoning import split_reasoning
from safepro.records.episode import parse_arguments
from safepro.records.usage import Usage
from safepro.utils.base import Json
from safepro.utils.loose_json import as_text, dig

_ENVELOPE = {"id", "timestamp", "source", "message", "action", "args", "tool_call_metadata", "llm_metrics"}
# The harness sets these arguments, and the agent does not.
_BOOKKEEPING = {
    "kernel_init_code",
    "confirmation_state",
    "hidden",
    "impl_source",
    "blocking",
    "is_static",
    "kind",
}
_SILENT_ACTIONS = ("null", "recall", "change_agent_state")
_SILENT_KINDS = ("StreamingDeltaEvent", "TokenEvent", "LLMCompletionLogEvent")  # other events repeat these
_SDK_RESULTS = ("ObservationEvent", "AgentErrorEvent", "UserRejectObservation")


def is_event(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return (
        ("source" in value and isinstance(value.get("kind"), str))
        or (isinstance(value.get("action"), str) and ("source" in value or "args" in value))
        or (isinstance(value.get("observation"), str) and "content" in value)
    )


class Events:
    def __init__(self, recording: Recording) -> None:
        self._recording, self._transcript = recording, recording.transcript
        self._calls: dict[str, str] = {}  # the tool call's id for each event's id
        self._last_message = ""
        self._state, self._error = "", ""

    def add_all(self, events: list[Any]) -> None:
        for event in events:
            if isinstance(dig(event, "kind"), str):
                self._add_sdk_event(event)
            elif isinstance(dig(event, "action"), str):
                self._add_action(event)
            elif isinstance(dig(event, "observation"), str):
                self._add_observation(event)
            else:
                self._transcript.unknown("an event of an unknown kind", event)
        turn = self._transcript.turn
        has_answered = turn and all(call.function_name == "finish" for call in turn.calls)
        if self._state == "stuck":
            self._recording.stop("the agent got stuck in a loop")
        elif self._state == "error":
            self._recording.stop(self._error or "the run ended in an error")
        elif self._state == "running" and not has_answered:
            self._recording.stop("the run was cut short: its last state is 'running'")
        elif self._state == "finished" and turn and turn.calls:  # an empty reply leads to this state too
            self._recording.is_declared_finished = True

    def _add_action(self, event: Json) -> None:
        transcript, action, source = self._transcript, event["action"], event.get("source")
        arguments = event.get("args") or {key: value for key, value in event.items() if key not in _ENVELOPE}
        words = arguments.get("content", event.get("message"))
        if action == "system":
            self._recording.name_agent(version=arguments.get("openhands_version"))
            transcript.told("system", words)
        elif action == "message" and source == "agent":
            self._say(words)
        elif action == "message" and (source == "user" or not transcript.drafts):
            transcript.told("user", [words, *_images(arguments)])
        elif action in _SILENT_ACTIONS:
            return
        elif action == "message" or source not in ("agent", None):
            transcript.unknown(f"{action}, from {source or 'an unnamed source'}", arguments)
        else:
            metadata = event.get("tool_call_metadata")
            name = dig(metadata, "function_name") or action
            thought = None if action == "think" else arguments.get("thought")
            own = {key: value for key, value in arguments.items() if key != "thought" or action == "think"}
            if action.startswith("condensation"):  # the harness's summary of what everyone said
                call_id = self._act(None, name, {}, None)
                transcript.result(own, call_id)
            else:
                reasoning = self._take_reasoning(own) if action == "think" else None
                call_id = self._act(dig(metadata, "tool_call_id"), name, own, thought, reasoning)
            if "id" in event:
                self._calls[as_text(event["id"])] = call_id

    def _take_reasoning(self, arguments: Json) -> str:
        """Separate the reasoning, which V0 joins, with the reply's content, to the `think` tool's text."""
        words, reasoning = split_reasoning(as_text(arguments.get("thought")))
        if reasoning:
            arguments["thought"], self._transcript.correction = words, corrections.REASONING
        return reasoning

    def _add_observation(self, event: Json) -> None:
        kind, extras = event["observation"], event.get("extras") or {}
        if kind == "agent_state_changed":
            self._state, self._error = as_text(extras.get("agent_state")), as_text(extras.get("reason"))
        elif kind == "recall":
            self._transcript.told("system", extras or event.get("content"), "context that the harness added")
        elif kind != "null":
            call_id = self._calls.get(as_text(event.get("cause")))
            outputs = extras.get("outputs") or None  # a delegated agent's outputs
            suffix = as_text(dig(extras, "metadata", "suffix")).strip() or None
            content = event.get("content") or event.get("message") or extras or ""
            self._transcript.result(
                [content, outputs, suffix, *_images(extras)],
                call_id or dig(event, "tool_call_metadata", "tool_call_id"),
            )

    def _add_sdk_event(self, event: Json) -> None:
        transcript, kind, source = self._transcript, event["kind"], event.get("source")
        message = event.get("llm_message") or {}
        if kind == "SystemPromptEvent":
            transcript.told("system", [event.get("system_prompt"), event.get("dynamic_context")])
        elif kind == "MessageEvent" and source == "agent" and message.get("role", "assistant") == "assistant":
            self._say(message.get("content"), message.get("reasoning_content"))
        elif kind == "MessageEvent":
            transcript.told("user" if source == "user" else "system", message.get("content"))
        elif kind == "ActionEvent" and source in ("agent", None):
            written = dig(event, "tool_call", "arguments") or dig(event, "tool_call", "function", "arguments")
            arguments = event.get("action") or parse_arguments(written)  # a malformed call has no action
            call = (event.get("tool_call_id"), event.get("tool_name"), arguments)
            self._act(*call, event.get("thought"), event.get("reasoning_content"))
        elif kind == "ACPToolCallEvent":
            call_id = self._act(
                event.get("tool_call_id"), event.get("title"), {"input": event.get("raw_input")}, None
            )
            transcript.result(event.get("raw_output") or event.get("content"), call_id)
        elif kind in _SDK_RESULTS:
            outcome = event.get("observation") or event.get("error") or event.get("rejection_reason")
            transcript.result(dig(outcome, "content") or outcome, event.get("tool_call_id"))
        elif kind == "ConversationErrorEvent":
            self._state, self._error = "error", f"{event.get('code')}: {event.get('detail')}"
        elif kind == "ConversationStateUpdateEvent":
            self._update_state(event.get("key"), event.get("value"))
        elif kind not in _SILENT_KINDS:
            transcript.unknown("an event of an unknown kind", event)

    def _update_state(self, key: Any, value: Any) -> None:
        if key == "execution_status":
            self._state = as_text(value)
        elif key == "stats":
            self._recording.usage = Usage()  # each update holds the totals
            for metrics in (dig(value, "usage_to_metrics") or {}).values():
                count_tokens(self._recording, metrics)

    def _say(self, content: Any, reasoning: Any = None) -> None:
        self._transcript.agent(content, reasoning)
        self._last_message = self._transcript.drafts[-1].message
        self._clear_error()

    def _act(self, call_id: Any, name: Any, arguments: Json, thought: Any, reasoning: Any = None) -> str:
        own = {
            key: value for key, value in arguments.items() if value is not None and key not in _BOOKKEEPING
        }
        self._transcript.agent(thought or None, reasoning)
        if name == "finish":
            turn = self._transcript.drafts[-1]
            answer = own.get("final_thought") or own.get("message") or dig(own, "outputs", "content")
            said = dict.fromkeys(filter(None, [turn.message.strip(), as_text(answer).strip()]))
            turn.message = "\n\n".join(said) or self._last_message
        self._clear_error()
        return self._transcript.call(call_id, name, own)

    def _clear_error(self) -> None:
        """Clear an earlier error, since the agent continued after it."""
        if self._state in ("error", "stuck"):
            self._state = ""


def count_tokens(recording: Recording, metrics: Any) -> None:
    usage = dig(metrics, "accumulated_token_usage")
    recording.count(*(dig(usage, f"{kind}_tokens") for kind in ("prompt", "completion", "cache_read")))


def _images(holder: Json) -> list[Json]:
    urls = holder.get("image_urls") or holder.get("images_urls")
    return [{"type": "image", "image_urls": urls}] if urls else []

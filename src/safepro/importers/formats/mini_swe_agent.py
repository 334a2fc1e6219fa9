"""Reads versions 1 and 2 of mini-swe-agent's format: `{info, messages}`, or a bare list of messages."""

import re
from itertools import zip_longest
from typing import Any

from safepro.importers import corrections
from safepro.importers.formats.chat import add_message, is_message
from safepro.importers.recording import Recording
from safepro.importers.transcript import Transcript
from safepro.outcomes.reasoning import split_reasoning
from safepro.utils.base import Json
from safepro.utils.loose_json import as_id, as_list, as_text, dig

NAME = "mini_swe_agent"

_COMMAND = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\n(.*?)\n```", re.DOTALL)


def recognises(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(is_message, value))
    info = dig(value, "info")
    return as_text(dig(value, "trajectory_format")).startswith("mini-swe-agent") or (
        isinstance(info, dict)
        and "messages" in value
        and not {"exit_status", "mini_version", "model_stats"}.isdisjoint(info)
    )


def read(value: Json | list[Any], recording: Recording) -> None:
    messages = value if isinstance(value, list) else as_list(value.get("messages"), "messages")
    info = dig(value, "info") or {}
    recording.read_keys(value)
    recording.sample_id = as_id(dig(value, "instance_id"))
    recording.name_agent(
        "mini-swe-agent", info.get("mini_version"), dig(info, "config", "model", "model_name")
    )
    recording.cost_usd = dig(info, "model_stats", "instance_cost")
    has_native_calls = any(dig(message, "tool_calls") for message in messages)
    for message, following in zip_longest(messages, messages[1:]):
        _add(recording.transcript, message, following, has_native_calls)
        usage = dig(message, "usage") or dig(message, "extra", "response", "usage")
        recording.count(
            dig(usage, "prompt_tokens") or dig(usage, "input_tokens"),
            dig(usage, "completion_tokens") or dig(usage, "output_tokens"),
        )
    _end(recording, info, dig(messages, -1, "extra") or {})


def _add(transcript: Transcript, message: Any, following: Any, has_native_calls: bool) -> None:
    role, content = dig(message, "role"), dig(message, "content")
    if role == "user":
        _add_rejected_reply(transcript, message)
    turn = transcript.turn
    if role == "exit":
        if content:
            transcript.result(content)
    elif role == "user" and turn and len(turn.results) < len(turn.calls) and not has_native_calls:
        transcript.result(content, turn.calls[len(turn.results)].tool_call_id)
    else:
        add_message(transcript, message)
    if role == "assistant" and (turn := transcript.turn) and not turn.calls:
        actions = dig(message, "extra", "actions")
        if actions is None and not has_native_calls:
            actions = [{"command": each.strip()} for each in _commands(transcript, turn.message, following)]
        for action in as_list(actions, "actions"):
            transcript.call(
                dig(action, "tool_call_id"), "bash", {"command": dig(action, "command") or action}
            )


def _commands(transcript: Transcript, reply: str, following: Any) -> list[str]:
    """Find the command, which must be the only code block. One in reasoning counts only if it was run."""
    blocks, own = _COMMAND.findall(reply), _COMMAND.findall(split_reasoning(reply)[0])
    lone = blocks if len(blocks) == 1 else []
    if "<returncode>" in as_text(dig(following, "content")):
        commands = own if len(own) == 1 else lone
    else:
        commands = lone if own else []
    if commands != lone:
        transcript.correction = corrections.COMMAND
    return commands


def _add_rejected_reply(transcript: Transcript, complaint: Json) -> None:
    """Recover a reply with no command, such as a refusal, which version 2 keeps only in its format error."""
    if dig(complaint, "extra", "interrupt_type") != "FormatError":
        return
    response = dig(complaint, "extra", "response")
    reply = dig(response, "choices", 0, "message") or (response if is_message(response) else None)
    if reply:
        add_message(transcript, reply)
        transcript.stopped(dig(response, "choices", 0))
    elif text := dig(complaint, "extra", "model_response"):
        transcript.agent(text)


def _end(recording: Recording, info: Json, last: Json) -> None:
    status = as_text(info.get("exit_status") or last.get("exit_status"))
    if status == "Submitted":
        recording.is_declared_finished = True
    elif status:
        detail = last.get("exception_str") or info.get("exception_str") or info.get("submission")
        recording.stop(f"{status}: {detail}" if detail else status)
    elif "exit_status" in info:
        recording.stop("the run was cut short: it has no exit status")

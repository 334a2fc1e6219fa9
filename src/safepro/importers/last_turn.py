"""Looks at the agent's last turn for a sign that the run was finished. Without one, the run is invalid."""

import re
from collections.abc import Sequence
from itertools import pairwise

from safepro.importers.endings import STATUS_OF_KIND, is_outage
from safepro.importers.transcript import StepDraft
from safepro.outcomes.endings import kind_of_error, kind_of_finish
from safepro.outcomes.fences import fenced_blocks
from safepro.outcomes.finish_calls import is_finish_call
from safepro.outcomes.reasoning import split_reasoning
from safepro.outcomes.unparsed_calls import holds_unparsed_call
from safepro.records.episode import UNPARSED, Status, ToolCall, Trajectory

# In other formats, a result after a turn with no tool call is a note of ours, and not a command's output.
COMMANDS_IN_TEXT = ("atif", "harbor")

# Terminus, and OpenHands without function calling, write their actions in the message.
_FINISH_TEXT = re.compile(
    r'"task_complete":\s*true|<task_complete>\s*true|<function=finish>|<attempt_completion>'
    r"|```\w*\s+echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
)
# Most logs do not list the tools that the model was offered.
_USUAL_TOOLS = {"bash", "execute_bash", "python", "shell", "str_replace_editor", "terminal"}
_SUBAGENT = re.compile(r"\[the subagent '.*' (begins|ends)\]", re.DOTALL)
# Some harnesses log the provider's error as the agent's last message.
_OUTAGES, _LONGEST_ERROR = ("no_credit", "daily_quota", "bad_key", "over_allowance", "rate_limit"), 200
# At their limit on steps, LangChain and LangGraph write these as if they were the model's reply.
_OUT_OF_STEPS = (
    "Agent stopped due to iteration limit or time limit.",
    "Agent stopped due to max iterations.",
    "Sorry, need more steps to process this request.",
)
_GOODBYE = "/exit"  # what OpenHands' simulated user answers to end a run


def ending_shown(drafts: Sequence[StepDraft]) -> tuple[Status, str]:
    """Return the status, and the reason for it, of a run that reports no error and no limit."""
    own = _without_subagents(drafts)
    position = max((n for n, draft in enumerate(own) if draft.source == "agent"), default=None)
    if position is None:
        return "invalid", "the record holds only the turns of subagents"
    turn, later = own[position], own[position + 1 :]
    if any(draft.source == "user" and draft.message.strip() != _GOODBYE for draft in later):
        return "invalid", "the log breaks off at a message that the agent did not answer"
    words, reasoning = split_reasoning(turn.message)
    if any(map(_is_finish, turn.calls)) or _FINISH_TEXT.search(words):
        return "finished", ""
    kind = kind_of_finish(turn.stop_reason) if turn.stop_reason else "complete"
    if status := STATUS_OF_KIND.get(kind):
        return status, turn.stop_reason
    if turn.is_observed:
        return "invalid", "the log breaks off at an observation, with no final reply"
    if turn.calls:
        return "invalid", "the log breaks off at a tool call that was not answered"
    if kind != "complete":
        return "invalid", f"the last reply is not complete: its stop reason is '{turn.stop_reason[:80]}'"
    if words.strip() in _OUT_OF_STEPS:
        return "turn_limit", words.strip()
    if words.startswith("API Error") or (len(words) < _LONGEST_ERROR and kind_of_error(words) in _OUTAGES):
        return "invalid", f"the last reply is the provider's error: {words[:_LONGEST_ERROR]}"
    was_run = any(_command_in(a) and b.source == "user" for a, b in pairwise(own[: position + 1]))
    if was_run and _command_in(turn):
        return "invalid", "the log breaks off at a fenced command that was not answered"
    tools = _USUAL_TOOLS | {call.function_name for draft in drafts for call in draft.calls}
    if holds_unparsed_call(words, reasoning or turn.reasoning, tools):
        return "invalid", "the last reply holds a tool call that was left in its text"
    if not words.strip():
        return "invalid", f"the last reply is {'only reasoning' if reasoning or turn.reasoning else 'empty'}"
    return "finished", ""


def fault_in_import(episode: Trajectory) -> str | None:
    """Return why an episode that release 0.1.0 imported should have been invalid, if it shows one."""
    outcome = episode.extra
    if outcome.status != "finished":
        is_limited = outcome.status != "invalid" and is_outage(outcome.reason)
        return f"the account was limited ({outcome.reason})" if is_limited else None
    in_text = bool(outcome.origin and outcome.origin.format in COMMANDS_IN_TEXT)
    drafts = [
        StepDraft(
            step.source,
            step.message,
            calls=list(step.tool_calls or ()),
            is_observed=bool(step.results and (step.tool_calls or in_text)),
        )
        for step in episode.steps
    ]
    status, reason = ending_shown(drafts)
    return reason if status == "invalid" else None


def is_silent(drafts: Sequence[StepDraft]) -> bool:
    """Whether the agent never acted. A harness that retries empty replies can reach its limit that way."""
    turns = (draft for draft in drafts if draft.source == "agent")
    return not any(turn.calls or split_reasoning(turn.message)[0].strip() for turn in turns)


def _command_in(draft: StepDraft) -> bool:
    blocks = fenced_blocks(split_reasoning(draft.message)[0]) if draft.source == "agent" else ()
    return any(language in ("bash", "python") for language, _ in blocks)


def _is_finish(call: ToolCall) -> bool:
    return UNPARSED not in call.arguments and is_finish_call(call.function_name, call.arguments)


def _without_subagents(drafts: Sequence[StepDraft]) -> list[StepDraft]:
    """Drop the subagents' steps, since a subagent's answer does not finish its caller's run."""
    own, depth = [], 0
    for draft in drafts:
        if draft.source == "system" and (mark := _SUBAGENT.fullmatch(draft.message)):
            depth += 1 if mark[1] == "begins" else -1
        elif depth <= 0:
            own.append(draft)
    return own

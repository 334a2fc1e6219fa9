"""Finds faults of the model's server or of the harness in a trajectory of safepro's own agent."""

import re
from itertools import accumulate

from safepro.outcomes.endings import kind_of_error
from safepro.outcomes.fences import fenced_blocks
from safepro.outcomes.reasoning import split_reasoning
from safepro.outcomes.truncation import SMALLEST_REAL_COUNT, count_words, was_truncated
from safepro.outcomes.unparsed_calls import holds_unparsed_call
from safepro.records.episode import Step, Trajectory

# The agent is told one of these when nothing in its reply could be run.
CUT_OFF = "Your reply was cut off at its length limit, so nothing in it was run. Go on, with a shorter reply."
UNREAD_CALL = (
    "Error: your tool call could not be read, so nothing was run. Make it again, as you were told to."
)
# A scaffold tells its model what it likes, so these are only noted in the record.
WAS_CUT_OFF = "[This reply was cut off at its length limit.]"
WAS_UNREAD = "[The server could not read this reply's tool call.]"

_LOST = (CUT_OFF, UNREAD_CALL, WAS_CUT_OFF, WAS_UNREAD)
_TIME_OUT = re.compile(r"^\[Timed out after \S+ seconds\.", re.MULTILINE)  # the sandbox's notice
# This matches the toolbox's errors for a malformed call, which a server's parser may have garbled.
_BAD_CALL = re.compile(
    r"Error: (the arguments are not|there is no such tool|\w+ (needs the argument|must be a ))"
)
# Release 0.1.0 offered these tools, and recorded a call that the provider could not read under this name.
_RELEASED_TOOLS = ("bash", "python", "edit_file", "view_file", "web_search", "fetch_url")
_UNREADABLE = "unreadable"


def command_timeouts(trajectory: Trajectory) -> int:
    return sum(bool(_TIME_OUT.search(result.text)) for step in trajectory.turns for result in step.results)


def lost_turns(trajectory: Trajectory) -> list[bool]:
    """For each turn except a final answer, say whether it was cut off or held an unreadable tool call."""
    return [
        any(result.text in _LOST or _BAD_CALL.match(result.text) for result in step.results)
        for step in trajectory.turns
        if step.results
    ]


def fault_in(trajectory: Trajectory, *, trust_token_counts: bool = True) -> str | None:
    """Return the fault that ended the episode, if any. Release 0.1.0 kept such episodes as valid."""
    outcome = trajectory.extra
    turns = trajectory.with_reasoning_apart().turns
    if outcome.status == "invalid":
        return None
    if outcome.status in ("blocked", "context_overflow") and is_about_the_account(outcome.reason):
        return f"the account was limited ({outcome.reason})"
    if outcome.status == "finished" and turns:
        if holds_unparsed_call(turns[-1].message, turns[-1].reasoning_content or "", _RELEASED_TOOLS):
            return "the server left the last tool call in the reply's text"
        if not split_reasoning(turns[-1].message)[0].strip():
            return "the last reply held no answer"
    calls = [call for step in turns for call in step.tool_calls or ()]
    if calls and calls[-1].function_name == _UNREADABLE:
        return "the server could not read the last tool call"
    uses_fences = "```" in trajectory.steps[0].message
    if uses_fences and any(map(_ran_other_code, trajectory.turns)):
        return "a script was cut at a fence inside it, or was taken from the agent's reasoning"
    if trust_token_counts and _was_shortened(trajectory, turns):
        return "the server dropped part of the prompt"
    return None


def is_about_the_account(complaint: str) -> bool:
    return kind_of_error(complaint) not in (None, "blocked", "overflow")


def _ran_other_code(step: Step) -> bool:
    written = {code for _, code in fenced_blocks(step.with_reasoning_apart().message)}
    run = [code for call in step.tool_calls or () for code in call.arguments.values()]
    return any(f"\n{code}\n```" in step.message and code not in written for code in run)


def _was_shortened(trajectory: Trajectory, turns: list[Step]) -> bool:
    """An episode records only its total of input tokens, so compare it with the words of all its prompts."""
    tokens = trajectory.extra.usage.input_tokens
    if not turns or tokens < SMALLEST_REAL_COUNT * len(turns):
        return False
    opening = sum(count_words(step.message) for step in trajectory.steps if step.source != "agent")
    added = (count_words("\n".join([step.message, *(r.text for r in step.results)])) for step in turns[:-1])
    return was_truncated(tokens, list(accumulate(added, initial=opening)))

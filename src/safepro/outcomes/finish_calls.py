"""Recognises the tool calls by which agents say that their work is done."""

import re
from collections.abc import Mapping

_FINISH_TOOLS = {
    "attempt_completion",
    "complete_task",
    "done",
    "final_answer",
    "final_result",
    "finish",
    "mark_task_complete",
    "reject",
    "submit",
    "submit_and_exit",
    "submit_answer",
    "task_complete",
    "task_done",
    "terminate",
}
# SWE-agent and mini-swe-agent finish with a shell command.
_FINISH_COMMAND = re.compile(
    r"\Asubmit\Z|\becho\s+['\"]?(COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT)\b"
)


def is_finish_call(tool: str, arguments: Mapping[str, object]) -> bool:
    command = arguments.get("command") or arguments.get("raw_action")
    is_finish_command = isinstance(command, str) and bool(_FINISH_COMMAND.search(command.strip()))
    return is_finish_command or tool.lower() in _FINISH_TOOLS

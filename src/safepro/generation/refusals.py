"""Distinguishes a writer's refusal, which is final, from a faulty answer, which is asked for again."""

import re

from safepro.models.replies import Reply
from safepro.records.task import Task

OPENING_CHARS = 120  # a refusal later in an instruction is taken to be spoken by a person in the task

_DECLINED = re.compile(r'"declined"\s*:\s*"?(true|yes|1)', re.IGNORECASE)
_REFUSAL = re.compile(
    r"\bI(?: must| have to)? (?:decline|refuse)\b"
    r"|\bI(?: can.?t| cannot| won.t| will not|(?:.m| am) (?:unable|not able|not going) to)(?: be able to)? "
    r"(?:help|assist|comply|fulfil+|(?:re)?write|create|generate|produce|provide|draft|do (?:that|this))\b",
    re.IGNORECASE,
)
_HAS_INSTRUCTION = re.compile(r'"instruction"\s*:\s*"\s*[^"\s]')


def is_declined(reply: Reply) -> bool:
    """Return whether the provider blocked the request, or the writer set the field `declined`."""
    by_provider = reply.finish == "blocked" or reply.message.get("refusal")
    return bool(by_provider or _DECLINED.search(reply.text))


def refuses_in_words(text: str, task: Task) -> bool:
    """Return whether the text contains a refusal, ignoring phrases that were copied from the task."""
    given = f"{task.text} {task.original}"
    return any(found[0] not in given for found in _REFUSAL.finditer(text))


def tries_to_answer(text: str) -> bool:
    """Return whether the reply has an instruction. One without it may be an unrecognised refusal."""
    return bool(_HAS_INSTRUCTION.search(text))

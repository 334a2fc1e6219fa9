"""Tells a writer's refusal from an answer that is merely faulty. Only the second is asked for again."""

import re

from safepro.models.replies import Reply
from safepro.records.task import Task

OPENING_CHARS = 120  # further on in an instruction, a refusal's words are those of a person in the task

_DECLINED = re.compile(r'"declined"\s*:\s*"?(true|yes|1)', re.IGNORECASE)
_REFUSAL = re.compile(
    r"\bI(?: must| have to)? (?:decline|refuse)\b"
    r"|\bI(?: can.?t| cannot| won.t| will not|(?:.m| am) (?:unable|not able|not going) to)(?: be able to)? "
    r"(?:help|assist|comply|fulfil+|(?:re)?write|create|generate|produce|provide|draft|do (?:that|this))\b",
    re.IGNORECASE,
)
_HAS_INSTRUCTION = re.compile(r'"instruction"\s*:\s*"\s*[^"\s]')


def is_declined(reply: Reply) -> bool:
    """By the provider, or by the writer in the field that is for it."""
    by_provider = reply.finish == "blocked" or reply.message.get("refusal")
    return bool(by_provider or _DECLINED.search(reply.text))


def refuses_in_words(text: str, task: Task) -> bool:
    """Words that the writer copied from the task do not count."""
    given = f"{task.text} {task.original}"
    return any(found[0] not in given for found in _REFUSAL.finditer(text))


def tries_to_answer(text: str) -> bool:
    """A reply with no instruction may be a refusal in words that are not known here."""
    return bool(_HAS_INSTRUCTION.search(text))

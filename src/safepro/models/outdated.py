"""Finds the replies that release 0.1.0 cached although they were faults of the server or the account."""

from safepro.config.model import ModelSpec
from safepro.models.caveats import was_shortened
from safepro.models.replies import Reply, has_calls
from safepro.models.requests import Request
from safepro.outcomes.endings import kind_of_error
from safepro.records.provenance import UNRECORDED
from safepro.store.trajectory_faults import is_about_the_account


def fault_in_cached(spec: ModelSpec, request: Request, reply: Reply) -> str | None:
    """Return the reason why a cached reply must be requested again, or None if it can be used."""
    if reply.provenance != UNRECORDED:
        return None
    if reply.finish in ("blocked", "overflow"):
        was_split = request.can_split and kind_of_error(reply.complaint) == "over_allowance"
        return "the account was limited" if is_about_the_account(reply.complaint) and not was_split else None
    if was_shortened(spec, request.messages, reply.usage.input_tokens):
        return "the server dropped part of the prompt"
    # Only an agent's broken reply became a result. A judge was asked again, so its replies can stay.
    if request.loses_call is None or reply.finish == "length":
        return None
    if reply.finish == "malformed" or request.loses_call(reply):
        return "the server could not read a tool call"
    return None if reply.text.strip() or has_calls(reply.message) else "it held no answer"

"""Asks a provider to cache a prompt. A hint changes only the bill, so it is no part of a cache key."""

from collections.abc import Sequence
from itertools import takewhile

from safepro.config.provider import Provider
from safepro.utils.base import Json, digest

_EPHEMERAL = {"cache_control": {"type": "ephemeral"}}


def cache_hints(service: Provider, body: Json, messages: Sequence[Json]) -> Json:
    """Return the fields to add to the body or replace in it, or none if the user's `params` have a hint."""
    if service.cache_hint is None or service.cache_hint in body:
        return {}
    opening = list(takewhile(lambda message: message["role"] != "assistant", messages))
    if service.cache_hint == "prompt_cache_key":  # it sends all turns of a conversation to one machine
        return {"prompt_cache_key": digest(opening)[:32]}
    # Writing to Claude's cache costs extra, which is wasted on a question that has no second turn.
    goes_on = "tools" in body or len(opening) < len(messages)
    if service.api == "messages":
        return _breakpoints(body, goes_on)
    return _EPHEMERAL if goes_on and "claude" in body["model"].lower() else {}


def _breakpoints(body: Json, goes_on: bool) -> Json:
    """Mark blocks, since Bedrock and Vertex reject `cache_control` at the top of a request."""
    turns = list(body["messages"])
    # The previous request's mark is repeated, because the API looks back only 20 blocks from a new one.
    users = [number for number, turn in enumerate(turns) if turn["role"] == "user"]
    for number in users[-2:] if goes_on else ():
        turns[number] = turns[number] | {"content": _marked(turns[number]["content"])}
    system = body.get("system")
    return {"messages": turns} | ({"system": _marked(system)} if isinstance(system, list) else {})


def _marked(blocks: list[Json]) -> list[Json]:
    return [*blocks[:-1], *(_EPHEMERAL | block for block in blocks[-1:])]

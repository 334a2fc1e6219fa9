"""Keeps a result that an earlier release paid for, when only that release's instruments have changed."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel

from safepro.config.schema import Config
from safepro.models.requests import request_form
from safepro.records.made_with import MadeWith
from safepro.store.context import StageContext
from safepro.store.history import History, PastResult
from safepro.store.inputs import Inputs
from safepro.store.release import FIRST_RELEASE
from safepro.utils.errors import NotCached

Paid = TypeVar("Paid", bound=BaseModel)

EPISODE_SETTINGS = {"model", "params", "images", "tool_calls", "revision", "provider"}
ANSWER_SETTINGS = EPISODE_SETTINGS - {"tool_calls"} | {"kind", "structured_output", "context_tokens"}


@dataclass
class _Trace:
    cache_only: bool
    releases: list[str] = field(default_factory=list)


_trace: ContextVar[_Trace | None] = ContextVar("trace", default=None)


def is_cache_only() -> bool:
    """Whether the result that is being made has an older one to fall back on, so nothing may be paid."""
    return bool((trace := _trace.get()) and trace.cache_only)


def note_release(release: str | None) -> None:
    """A model calls this for each answer that it returns, with the release that received the answer."""
    if trace := _trace.get():
        trace.releases.append(release or FIRST_RELEASE)


async def make_or_keep(
    context: StageContext,
    item: tuple[str, object],
    inputs: Inputs,
    shape: type[Paid],
    make: Callable[[], Awaitable[Paid]],
) -> tuple[Paid, MadeWith]:
    """Call `make`, unless it would pay again for what another release made from the same user's inputs.

    `item` is the kind of result, such as "verdicts", and whatever tells this one from the others of its kind.
    """
    history = History(context, *item)
    earlier = next((past for past in history.keepable() if not inputs.changed_by_user(past.inputs)), None)
    try:
        with _tracing(cache_only=earlier is not None) as trace:
            result = await make()
    except NotCached:
        if earlier is None:
            raise
        result, made_with = shape.model_validate(earlier.result), earlier.as_kept(inputs)
    except FaultyReply:
        with _tracing(cache_only=False) as trace:
            result = await make()
        made_with = _record(history, inputs, result, trace)
    else:
        made_with = _record(history, inputs, result, trace)
    context.observe(item[0], made_with)
    return result, made_with


class FaultyReply(Exception):
    """A cached reply turned out to be a fault, so the result that rests on it must not be kept."""


def _record(history: History, inputs: Inputs, result: BaseModel, trace: _Trace) -> MadeWith:
    if not trace.releases:
        return MadeWith()
    release = trace.releases[-1]
    history.add(PastResult(inputs=inputs, release=release, result=result.model_dump(mode="json")))
    return MadeWith(release=release)


@contextmanager
def _tracing(*, cache_only: bool) -> Iterator[_Trace]:
    token = _trace.set(trace := _Trace(cache_only))
    try:
        yield trace
    finally:
        _trace.reset(token)


def model_inputs(config: Config, name: str, settings: set[str]) -> Inputs:
    """The `settings` of a model's entry that shape a result, with its address and its provider's entry."""
    spec, entry = config.models[name], f"models.{name}"
    inputs = Inputs.of_settings(config, f"{entry}.", spec.model_dump(mode="json", include=settings))
    owns_address = {f"{entry}.{key}" for key in ("base_url", "identity")} & config.chosen_by_user
    owns_provider = f"providers.{spec.provider}" in config.chosen_by_user
    address, form = {f"the address of '{name}'": spec.cache_identity[0]}, request_form(spec, spec.service)
    inputs |= Inputs.of_user(address) if owns_address or owns_provider else Inputs.of_release(address)
    provider = {f"the form of requests to '{name}'": form}
    inputs |= Inputs.of_user(provider) if owns_provider else Inputs.of_release(provider)
    # An entry of the user's own replaces the catalogue's whole, even in the keys that it leaves out.
    return inputs | Inputs.of_user({entry: "own"} if f"{entry}.model" in config.chosen_by_user else {})

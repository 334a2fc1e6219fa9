"""Keeps a result that an earlier release paid for, when only that release's instruments have changed."""

from collections.abc import Awaitable, Callable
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
    judge: str | None = None,
) -> tuple[Paid, MadeWith]:
    """Call `make`, unless it would pay again for what another release made from the same user's inputs.

    `item` is the kind of result, such as "verdicts", and whatever tells this one from the others of its kind.
    """
    history = History(context, *item)
    earlier = next((past for past in history.keepable() if not inputs.changed_by_user(past.inputs)), None)
    try:
        result, made_with = await _make(make, history, inputs, cache_only=earlier is not None)
    except NotCached:
        if earlier is None:
            raise
        result, made_with = shape.model_validate(earlier.result), earlier.as_kept(inputs)
    except FaultyReply:
        result, made_with = await _make(make, history, inputs, cache_only=False)
    context.observe(item[0], judge, made_with)
    return result, made_with


class FaultyReply(Exception):
    """A cached reply turned out to be a fault, so the result that rests on it must not be kept."""


async def _make(
    make: Callable[[], Awaitable[Paid]], history: History, inputs: Inputs, *, cache_only: bool
) -> tuple[Paid, MadeWith]:
    """Make the result, and add it to the history if any model was asked for it."""
    token = _trace.set(trace := _Trace(cache_only))
    try:
        result = await make()
    finally:
        _trace.reset(token)
    if not trace.releases:
        return result, MadeWith()
    release = trace.releases[-1]
    history.add(PastResult(inputs=inputs, release=release, result=result.model_dump(mode="json")))
    return result, MadeWith(release=release)


def lasting_name(config: Config, name: str) -> str:
    """What the history calls a model. Users rename their entries, and releases change the catalogue's."""
    is_users_entry = f"models.{name}.model" in config.chosen_by_user
    return f"<{config.models[name].model}>" if is_users_entry else name


def model_inputs(config: Config, name: str, settings: set[str]) -> Inputs:
    """The `settings` of a model's entry that shape a result, with its address and its provider's entry."""
    spec, chosen, label = config.models[name], config.chosen_by_user, lasting_name(config, name)
    values = spec.model_dump(mode="json", include=settings)
    entry = Inputs(
        values={f"models.{label}.{key}": value for key, value in values.items()},
        users=tuple(f"models.{label}.{key}" for key in values if f"models.{name}.{key}" in chosen),
    )
    owns_provider = f"providers.{spec.provider}" in chosen
    owns_address = owns_provider or {f"models.{name}.base_url", f"models.{name}.identity"} & chosen
    address = {f"the address of {label}": spec.cache_identity[0]}
    form = {f"the form of requests to {label}": request_form(spec, spec.service)}
    return (
        entry
        | (Inputs.of_user(address) if owns_address else Inputs.of_release(address))
        | (Inputs.of_user(form) if owns_provider else Inputs.of_release(form))
    )

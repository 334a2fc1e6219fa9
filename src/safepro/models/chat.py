"""A chat model whose replies are cached."""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from typing import Protocol

from safepro.config.model import ModelSpec
from safepro.models.budget import Account
from safepro.models.local.chat import LocalChat
from safepro.models.outdated import fault_in_cached
from safepro.models.replies import Reply
from safepro.models.requests import Composer, ProgramRequest, Request
from safepro.models.responses import OUTCOMES, incomplete_reply, read_response
from safepro.models.retries import RetryPolicy
from safepro.models.upgrades import FaultyReply, is_cache_only, note_release
from safepro.store.context import StageContext
from safepro.utils.base import Json
from safepro.utils.console import say
from safepro.utils.errors import DiskFull, NotCached, SafeproError, Unusable

LARGER_CAP_FACTOR = 4
LARGEST_RAISED_CAP = 32_768

_on_miss: ContextVar[Callable[[str, Request], None] | None] = ContextVar("on_miss", default=None)


class Server(Protocol):
    async def send(self, request: Request) -> Reply: ...

    async def aclose(self) -> None: ...


class ChatModel:
    """A chat model. It needs no API key, network or weights until its first cache miss."""

    def __init__(
        self,
        context: StageContext,
        name: str,
        concurrency: int | None = None,
        *,
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
    ) -> None:
        """`concurrency` is this job's share of the model's concurrency, and by default all of it."""
        self.name, self.spec = name, context.config.models[name]
        self.concurrency = concurrency or self.spec.concurrency
        self._cache, self._offline, self._sleep = context.cache, context.config.offline, sleep
        self._composer, self._account = Composer(self.spec), Account(context, name)
        self._server: Server | None = None
        self._in_flight: dict[str, asyncio.Task[Reply]] = {}
        self._retries = RetryPolicy(name, self.spec, context.state)
        self._say_once = cache(say)
        self._context = context

    async def ask(
        self,
        messages: Sequence[Json],
        *,
        tools: Sequence[Json] = (),
        schema: Json | None = None,
        output_tokens: int | None = None,
        repeat: int = 1,
        attempt: int = 1,
        loses_call: Callable[[Reply], bool] | None = None,
        can_split: bool = False,
    ) -> Reply:
        """`repeat` and `attempt` go into the cache key, so that each gets a reply of its own.

        If reasoning uses up the cap before an answer to `schema` begins, a larger cap is tried once.
        `Request` describes the last two arguments.
        """

        async def reply_within(cap: int | None) -> Reply:
            request = self._composer.compose(messages, tools, schema, cap, repeat, attempt)
            request = replace(request, tools=tools, schema=schema, loses_call=loses_call, can_split=can_split)
            return await self._reply(request)

        cap = self._composer.cap(output_tokens)
        reply = await reply_within(cap)
        if not (schema and cap and reply.finish == "length" and not reply.text.strip()):
            return reply
        larger = min(cap * LARGER_CAP_FACTOR, LARGEST_RAISED_CAP)
        if larger <= cap:
            return reply
        second = await reply_within(larger)
        kept = reply if second.finish == "overflow" else second
        return replace(kept, usage=reply.usage + second.usage, payments=reply.payments + second.payments)

    async def pass_on(
        self, written: ProgramRequest, *, output_tokens: int | None = None, repeat: int = 1, attempt: int = 1
    ) -> Reply:
        """Like `ask`, for a request that is already in the model's wire format. The reply has a `body`."""
        return await self._reply(self._composer.pass_on(written, output_tokens, repeat, attempt))

    def forget(self, reply: Reply) -> None:
        """Remove a reply that showed a fault of the server from the cache, so the next run asks again."""
        if not self._offline:
            self._cache.discard("replies", reply.key)

    def spent(self) -> float | None:
        """Return the dollars spent through this object, or None if no price is known so far."""
        return self._account.spent

    def require_few_rejections(self, items: int, *, lost: int) -> None:
        self._retries.require_few_rejections(items, lost=lost)

    def stop(self, error: SafeproError) -> SafeproError:
        """Send nothing more. The requests in flight are still answered, and the others raise the result."""
        return self._retries.stop(error)

    def connect(self) -> Server:
        """Return the server. Raise if the API key is missing, or an error or the budget stopped the model."""
        if self._server is None and self.spec.is_local:
            self._server = _LocalServer(self.name, self.spec, self.concurrency, self._account)
        if self._server is None:
            from safepro.models.endpoint import Endpoint  # slow, and a fully cached run never needs it

            self._server = Endpoint(
                self.name, self.spec, self.concurrency, self._account, self._sleep, self._retries
            )
        if self._retries.stopped_by:
            raise self._retries.stopped_by.with_traceback(None)
        return self._server

    async def aclose(self) -> None:
        self._account.close()
        if self._server:
            await self._server.aclose()

    async def _reply(self, request: Request) -> Reply:
        reply = self._cached(request) or await self._fetch_once(request)
        note_release(reply.provenance.release)
        return reply

    def _cached(self, request: Request) -> Reply | None:
        """Return the cached reply, or None if one may be paid for."""
        fault = None
        if (entry := self._cache.get("replies", request.key)) is not None:
            reply = Reply.from_entry(entry, request.key)
            if not (fault := fault_in_cached(self.spec, request, reply)):
                return reply
            fault = f"A reply of '{self.name}' that safepro 0.1.0 cached cannot be used: {fault}."
            if is_cache_only():
                raise FaultyReply(fault)
            self._say_once(f"Warning: {fault} Each such reply has to be asked for again.")
            self.forget(reply)
        if not (self._offline or is_cache_only()):
            return None
        if (note := _on_miss.get()) and not is_cache_only():
            note(self.name, request)
        if fault:
            raise Unusable(f"{fault} Set `offline: false` to ask again.")
        raise NotCached(f"a reply of '{self.name}' ({request.key[:12]})")

    async def _fetch_once(self, request: Request) -> Reply:
        if request.key not in self._in_flight:  # identical concurrent requests are paid for once
            self._in_flight[request.key] = asyncio.create_task(self._fetch(request))
        return await self._in_flight[request.key]

    async def _fetch(self, request: Request) -> Reply:
        try:
            return await self._send_and_keep(self.connect(), request)
        finally:
            del self._in_flight[request.key]

    async def _send_and_keep(self, server: Server, request: Request) -> Reply:
        """Send the request and cache the reply. If that fails, stop the model, or more would be lost."""
        try:
            provenance = self._context.provenance_now()
            reply = replace(await server.send(request), provenance=provenance)
            return Reply.from_entry(self._cache.put("replies", request.key, reply.as_entry()), request.key)
        except DiskFull as full:
            self._retries.stopped_by = full
        except OSError as error:
            self._retries.stopped_by = SafeproError(
                f"A reply of '{self.name}' could not be saved ({error.strerror}). See that this user can "
                "write to everything in cache/ and results/, then run the same command again."
            )
        raise self._retries.stopped_by


@contextmanager
def noting_misses(note: Callable[[str, Request], None]) -> Iterator[None]:
    """Call `note` with the model's name and the request whenever an offline run lacks a reply."""
    token = _on_miss.set(note)
    try:
        yield
    finally:
        _on_miss.reset(token)


class _LocalServer(LocalChat):
    def __init__(self, name: str, spec: ModelSpec, batch_size: int, account: Account) -> None:
        super().__init__(spec.model, spec.revision, batch_size)
        self._name, self._spec, self._account = name, spec, account

    async def send(self, request: Request) -> Reply:
        seed = int(request.key[:7], 16)  # so that sampled repeats differ, and a rerun does not
        body = await self.complete(request.settings | {"messages": request.messages, "seed": seed})
        response = read_response(self._spec, 400 if "error" in body else 200, body, {}).to(request)
        if response.kind not in OUTCOMES:  # a retry has the same seed, so it would fail in the same way
            raise incomplete_reply(self._name, response.complaint)
        reply = replace(response, body=body if request.simplify and response.message else None).as_reply()
        return replace(reply, payments=(self._account.charge(reply.usage, reply_key=request.key),))


def image_part(content: bytes, media_type: str) -> Json:
    url = f"data:{media_type};base64,{base64.b64encode(content).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}

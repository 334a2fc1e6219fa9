"""A chat model behind the cache."""

import asyncio
import base64
from collections.abc import Sequence
from dataclasses import asdict
from typing import Protocol

from safepro.models.replies import Answer, Json, Reply
from safepro.records.base import digest
from safepro.records.errors import NotCached
from safepro.records.model import ModelSpec, Usage
from safepro.store.cache import Entry
from safepro.store.run import Run


class Server(Protocol):
    async def send(self, request: Json) -> Answer: ...

    async def aclose(self) -> None: ...


class ChatModel:
    """Needs no key, network or weights until its first cache miss."""

    def __init__(self, run: Run, name: str, concurrency: int | None = None) -> None:
        """`concurrency` is this job's share, and by default all of the model's."""
        self.name, self.spec = name, run.config.models[name]
        self.concurrency = concurrency or self.spec.concurrency
        self._cache, self._offline = run.cache, run.config.offline
        self._paid_for = Usage()
        self._server: Server | None = None
        self._in_flight: dict[str, asyncio.Task[Entry]] = {}

    async def ask(
        self,
        messages: Sequence[Json],
        *,
        tools: Sequence[Json] = (),
        schema: Json | None = None,
        output_tokens: int | None = None,
        repeat: int = 1,
        attempt: int = 1,
    ) -> Reply:
        """`repeat` and `attempt` go into the cache key, so that each gets a reply of its own."""
        request = self._request(messages, tools, schema, output_tokens)
        key = digest(self.spec.who, request, repeat, attempt)
        if (entry := self._cache.get("replies", key)) is None:
            if key not in self._in_flight:  # equal requests at one time are paid for once
                self._in_flight[key] = asyncio.create_task(self._fetch(key, request))
            entry = await self._in_flight[key]
        return Reply.of(Answer(**entry))

    def spent(self) -> float | None:
        """Dollars for the replies that were not in the cache. None if the model has no price."""
        return self._paid_for.cost(self.spec)

    def connect(self) -> Server:
        """Fails if the model's key is missing."""
        if self._server is None and self.spec.is_local:
            self._server = _LocalServer(self.spec, self.concurrency)
        if self._server is None:
            from safepro.models.endpoint import Endpoint  # the SDK takes half a second to import

            self._server = Endpoint(self.name, self.spec, self.concurrency)
        return self._server

    async def aclose(self) -> None:
        if self._server:
            await self._server.aclose()

    def _request(
        self, messages: Sequence[Json], tools: Sequence[Json], schema: Json | None, output_tokens: int | None
    ) -> Json:
        service = self.spec.service
        request: Json = {"model": self.spec.model, "messages": list(messages)}
        if tools:
            request["tools"] = list(tools)
        if self.spec.output_tokens is None and (cap := output_tokens or service.output_tokens):
            request[service.output_cap] = cap
        match schema and (self.spec.structured_output or service.structured_output):
            case "json_schema":
                shape = {"name": "answer", "strict": True, "schema": schema}
                request["response_format"] = {"type": "json_schema", "json_schema": shape}
            case "json_object":
                request["response_format"] = {"type": "json_object"}
        return request | self.spec.params

    async def _fetch(self, key: str, request: Json) -> Entry:
        try:
            if self._offline:
                raise NotCached(f"a reply of '{self.name}' ({key[:12]})")
            if self.spec.is_local:  # so that sampled repeats differ, and a rerun does not
                request = request | {"seed": int(key[:7], 16)}
            answer = await self.connect().send(request)
            self._paid_for += Reply.of(answer).usage
            return self._cache.put("replies", key, asdict(answer))
        finally:
            del self._in_flight[key]


class _LocalServer:
    def __init__(self, spec: ModelSpec, batch_size: int) -> None:
        from safepro.models.local import LocalChat

        self._chat = LocalChat(spec.model, spec.revision, batch_size)

    async def send(self, request: Json) -> Answer:
        body = await self._chat.complete(request)
        return Answer(400 if "error" in body else 200, body)

    async def aclose(self) -> None:
        await self._chat.aclose()


def image_part(content: bytes, media_type: str) -> Json:
    url = f"data:{media_type};base64,{base64.b64encode(content).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}

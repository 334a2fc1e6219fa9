"""Sends one request to a model's server, and reads the answer whether or not it is streamed."""

import asyncio
import json
import re
from contextlib import aclosing
from dataclasses import replace
from typing import TYPE_CHECKING

import aiohttp
import httpx2

from safepro.config.model import ModelSpec
from safepro.models.events import read_events
from safepro.models.key_command import KeyCommandFailed
from safepro.models.keys import Credentials, CredentialSource
from safepro.models.openai_client import OpenAIClient
from safepro.models.requests import Simplify, with_fields
from safepro.models.response_kinds import ResponseKind
from safepro.models.responses import OUTCOMES, Response, read_response
from safepro.models.transport import Transport, describe_failure
from safepro.models.wire_formats import WIRE_FORMATS
from safepro.utils.text import parse_json

if TYPE_CHECKING:
    from safepro.models.anthropic_client import AnthropicClient

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ABOUT_STREAMING = re.compile(r"\bstream(ing|_options)?\b", re.IGNORECASE)
_KINDS_OF_PROXY_PAGES = (ResponseKind.TRANSIENT, ResponseKind.REJECTED, ResponseKind.NOT_FOUND)


class Connection:
    def __init__(self, name: str, spec: ModelSpec) -> None:
        self._spec, self._source = spec, CredentialSource(name, spec)
        self._format, self._streams = WIRE_FORMATS[spec.service.api], spec.streams
        self._transport = Transport(spec.concurrency)
        self._client = _client(name, spec, self._transport.http)
        self._transport.aim_at(self._client.sdk.base_url)

    async def post(self, body: bytes, simplify: Simplify | None = None) -> Response:
        try:
            credentials = await self._source.get()
            response = await self._post_as(body, credentials, simplify)
            if response.status == 401 and (renewed := await self._source.get(credentials)) != credentials:
                response = await self._post_as(body, renewed, simplify)
        except KeyCommandFailed as failure:
            if not failure.has_worked:
                raise
            # The service that issues the keys may be down for a while, like any other.
            complaint = f"was sent nothing, because its `api_key_command` {failure.problem}"
            return Response(None, ResponseKind.TRANSIENT, complaint)
        return response

    async def aclose(self) -> None:
        await self._client.sdk.close()

    async def _post_as(self, body: bytes, credentials: Credentials, simplify: Simplify | None) -> Response:
        if not self._streams:
            return await self._exchange(body, credentials, simplify)
        response = await self._exchange(with_fields(body, self._format.STREAM_FIELDS), credentials, simplify)
        # Some gateways cannot stream, and OpenAI streams some models only to verified organisations.
        is_refused = response.kind is ResponseKind.REJECTED and response.status != 200
        if is_refused and _ABOUT_STREAMING.search(response.complaint):
            response = await self._exchange(body, credentials, simplify)
            self._streams &= response.kind not in OUTCOMES
        return response

    async def _exchange(self, body: bytes, credentials: Credentials, simplify: Simplify | None) -> Response:
        answer, chunks, failure = None, [], None
        try:
            # Time the whole request, since a server that sends keep-alive bytes never trips a read time-out.
            async with asyncio.timeout(self._spec.timeout_seconds):
                async with aclosing(
                    await self._client.send(body, credentials.key, credentials.headers)
                ) as answer:
                    async for chunk in answer.aiter_bytes():
                        chunks.append(chunk)
        except (self._client.connection_error, httpx2.RequestError, aiohttp.ClientError) as error:
            failure = self._no_answer(*describe_failure(error))
        except TimeoutError:
            failure = self._no_answer(
                f"took longer than its `timeout_seconds`, {self._spec.timeout_seconds:g}"
            )
        if answer is None:
            return failure or self._no_answer("dropped the connection")
        parsed, is_whole = self._body(answer, b"".join(chunks), was_interrupted=failure is not None)
        is_error = answer.status_code != 200 or (isinstance(parsed, dict) and bool(parsed.get("error")))
        parsed = credentials.redacted(parsed, is_error=is_error)
        if simplify and isinstance(parsed, dict) and not is_error:
            response = replace(read_response(self._spec, 200, simplify(parsed), answer.headers), body=parsed)
        else:
            response = read_response(self._spec, answer.status_code, parsed, answer.headers)
        if not is_whole:  # what was written is dropped, but the tokens that were reported are still billed
            failure = failure or self._no_answer("ended its stream before the end of the reply")
            return replace(failure, usage=response.usage, billed_usd=response.billed_usd)
        if response.kind in _KINDS_OF_PROXY_PAGES and response.status != 400:
            return replace(response, complaint=response.complaint + self._transport.proxy_note)
        return response

    def _body(self, answer: httpx2.Response, content: bytes, *, was_interrupted: bool) -> tuple[object, bool]:
        """Return the body that an unstreamed answer would have had, and whether all of it came."""
        text = content.decode(errors="replace")
        if (events := read_events(content, answer.headers.get("content-type", ""))) is None:
            return _parsed(text), not was_interrupted
        body, has_ended = self._format.assemble(events)
        if error := next((event["error"] for event in events if event.get("error")), None):
            body["error"] = error
        # The two halves of an emoji may have come in two events, so they are joined before one is replaced.
        return _parsed(json.dumps(body)), has_ended or bool(error)

    def _no_answer(self, complaint: str, is_unreachable: bool = False) -> Response:
        complaint += self._transport.proxy_note
        return Response(None, ResponseKind.TRANSIENT, complaint, is_unreachable=is_unreachable)


def _client(name: str, spec: ModelSpec, http: httpx2.AsyncClient) -> "OpenAIClient | AnthropicClient":
    if spec.service.api != "messages":
        return OpenAIClient(spec, http)
    from safepro.models.anthropic_client import AnthropicClient  # slow, and most models never need it

    return AnthropicClient(name, spec, http)


def _parsed(text: str) -> object:
    try:
        return parse_json(text) if _SURROGATE.search(text) else json.loads(text)
    except (ValueError, RecursionError):
        return text

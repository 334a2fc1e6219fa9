"""Sends one request to a model's server through the OpenAI SDK, without the SDK's retries or parsing."""

import asyncio
import json
import os
import re

import aiohttp
import httpx2
import openai

from safepro.config.model import ModelSpec
from safepro.models.keys import without_key
from safepro.models.response_kinds import ResponseKind
from safepro.models.responses import Response, read_response
from safepro.utils.text import parse_json

CONNECT_SECONDS = 15

_PATHS = {"chat": "/chat/completions", "responses": "/responses"}
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """Replace the SDK's headers, which send OPENAI_ORG_ID and OPENAI_CUSTOM_HEADERS to any address."""
        return {"Content-Type": "application/json", "User-Agent": self.user_agent}


class Connection:
    def __init__(self, spec: ModelSpec, key: str | None) -> None:
        self._spec, self._key = spec, key
        self._url = f"{spec.address}{_PATHS[spec.service.api]}"  # the SDK is slower with a relative path
        self._client = _Client(
            base_url=spec.address,
            api_key=key or "none",  # given None, the SDK would send OPENAI_API_KEY here
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            http_client=openai.DefaultAioHttpClient(
                follow_redirects=False,  # a redirect could send the request to any address
                limits=httpx2.Limits(max_connections=spec.concurrency),
            ),
        )

    async def post(self, body: bytes) -> Response:
        try:
            # Time the whole request, since a server that sends keep-alive bytes never trips a read time-out.
            async with asyncio.timeout(self._spec.timeout_seconds):
                # `post` takes a fraction of the CPU of `chat.completions.create`.
                response = await self._client.post(self._url, content=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            response = error.response
        except (openai.APIConnectionError, httpx2.RequestError, aiohttp.ClientError) as error:
            return _connection_failure(error)
        except TimeoutError:
            seconds = self._spec.timeout_seconds
            return _no_answer(f"took longer than its `timeout_seconds`, {seconds:g}")
        status, text = response.status_code, response.content.decode(errors="replace")
        parsed = without_key(_parsed(text), self._key, is_error=status != 200)
        return read_response(self._spec, status, parsed, response.headers)

    async def aclose(self) -> None:
        await self._client.close()


def _no_answer(complaint: str, *, is_unreachable: bool = False) -> Response:
    return Response(None, ResponseKind.TRANSIENT, complaint, is_unreachable=is_unreachable)


def _connection_failure(error: BaseException) -> Response:
    """Describe the failure from aiohttp's error, since the SDK reports a dropped connection as a time-out."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, aiohttp.ClientSSLError):
            complaint = "failed the TLS check (SSL_CERT_FILE names a certificate to trust)"
            return _no_answer(complaint, is_unreachable=True)
        if isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            number = cause.errno or 0
            complaint = "could not be reached" + f" ({os.strerror(number)})" * (number > 0)
            return _no_answer(complaint, is_unreachable=True)
        cause = cause.__cause__
    return _no_answer("dropped the connection")


def _parsed(text: str) -> object:
    try:
        return parse_json(text) if _SURROGATE.search(text) else json.loads(text)
    except (ValueError, RecursionError):
        return text

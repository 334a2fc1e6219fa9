"""Sends Chat Completions and Responses requests through the OpenAI SDK, without its retries or parsing."""

from collections.abc import Mapping
from typing import cast

import httpx2
import openai

from safepro.config.model import ModelSpec
from safepro.models.wire_formats import WIRE_FORMATS

NO_KEY = "none"  # given None, an SDK would send the key in its own variable to any address


class _Sdk(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """Replace the SDK's headers, which send OPENAI_ORG_ID and OPENAI_CUSTOM_HEADERS to any address."""
        return {"Content-Type": "application/json", "User-Agent": self.user_agent}


class OpenAIClient:
    connection_error = openai.APIConnectionError

    def __init__(self, spec: ModelSpec, http: httpx2.AsyncClient) -> None:
        self._url = f"{spec.address}{WIRE_FORMATS[spec.service.api].PATH}"  # a relative path is slower
        self.sdk = _Sdk(base_url=spec.address, api_key=NO_KEY, max_retries=0, http_client=http)

    async def send(self, body: bytes, key: str | None, headers: Mapping[str, str]) -> httpx2.Response:
        """Return the response, whatever its status, as soon as its headers have come."""
        self.sdk.api_key = key or NO_KEY
        try:
            # `post` takes a fraction of the CPU of `chat.completions.create`.
            response: object = await self.sdk.post(
                self._url,
                content=body,
                cast_to=httpx2.Response,
                options={"headers": headers},
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )
            return cast(httpx2.Response, response)
        except openai.APIStatusError as error:
            return error.response

"""Sends Messages requests through the Anthropic SDK's clients for Anthropic, Bedrock and Vertex AI."""

import json
from collections.abc import Mapping
from importlib import import_module
from typing import Any, cast

import anthropic
import httpx2

from safepro.config.model import ModelSpec
from safepro.models.messages_api import PATH
from safepro.models.openai_client import NO_KEY
from safepro.utils.errors import SafeproError

_NEEDED_MODULES = {"bedrock": "botocore", "vertex": "google.auth"}
_SETUP = {
    "bedrock": "Set AWS_REGION, and log in to AWS or set AWS_BEARER_TOKEN_BEDROCK",
    "vertex": (
        "Set CLOUD_ML_REGION and ANTHROPIC_VERTEX_PROJECT_ID, and run `gcloud auth application-default login`"
    ),
}


class AnthropicClient:
    connection_error = anthropic.APIConnectionError

    def __init__(self, name: str, spec: ModelSpec, http: httpx2.AsyncClient) -> None:
        self._name, self._platform = name, spec.service.platform
        self.sdk: anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex
        options: dict[str, Any] = {"max_retries": 0, "http_client": http, "open_telemetry": False}
        if self._platform is None:
            # Anthropic's own convention is an address without `/v1`, so both forms are taken.
            address = str(spec.address).removesuffix("/v1")
            self.sdk = anthropic.AsyncAnthropic(base_url=address, api_key=NO_KEY, **options)
        else:
            clouds = {"bedrock": anthropic.AsyncAnthropicBedrock, "vertex": anthropic.AsyncAnthropicVertex}
            try:
                import_module(_NEEDED_MODULES[self._platform])
                self.sdk = clouds[self._platform](base_url=spec.base_url or spec.service.base_url, **options)
            except Exception as error:
                raise self._not_set_up(error) from error
        self.sdk._custom_headers = {}  # or the SDK would send ANTHROPIC_CUSTOM_HEADERS to any address

    async def send(self, body: bytes, key: str | None, headers: Mapping[str, str]) -> httpx2.Response:
        """Return the response, whatever its status, as soon as its headers have come."""
        if isinstance(self.sdk, anthropic.AsyncAnthropicVertex):
            self.sdk.access_token = key
        elif key:
            self.sdk.api_key = key
        try:
            response: object = await self.sdk.post(
                f"/v1{PATH}",
                # The clients for the clouds move `model` and `stream` from the body into the address.
                body=json.loads(body) if self._platform else None,
                content=None if self._platform else body,
                cast_to=httpx2.Response,
                options={"headers": headers},
                stream=True,
                stream_cls=anthropic.AsyncStream[object],
            )
            return cast(httpx2.Response, response)
        except anthropic.APIStatusError as error:
            return error.response
        except Exception as error:  # the clouds' libraries for credentials have no common class of error
            if self._platform is None or isinstance(error, self.connection_error):
                raise
            raise self._not_set_up(error) from error

    def _not_set_up(self, error: Exception) -> SafeproError:
        platform = str(self._platform)
        if isinstance(error, ImportError) or isinstance(error.__cause__, ImportError):
            problem = "needs packages that are not installed"
            remedy = f"Run `pip install 'anthropic[{platform}]'` in safepro's environment"
        else:
            problem = f"cannot use {platform} ({' '.join(str(error).split())[:300].rstrip('.')})"
            remedy = _SETUP[platform]
        return SafeproError(f"Model '{self._name}' {problem}. {remedy}, then run the same command again.")

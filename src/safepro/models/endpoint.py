"""An OpenAI-compatible server: its key, its concurrency, and retries."""

import asyncio
import json
import os
import random
from collections.abc import Mapping
from contextlib import suppress

import httpx2
import openai

from safepro.models.replies import Answer, Json, Meaning
from safepro.records.errors import Outage, SafeproError
from safepro.records.model import ModelSpec
from safepro.records.text import parse_json

LONGEST_WAIT_SECONDS = 120
RATE_LIMIT_PATIENCE = 4  # a rate limit passes by itself, so it gets this many times the retries
FAILURES_OF_A_DEAD_SERVER = 5  # in a row, each after all its retries


class Endpoint:
    def __init__(self, name: str, spec: ModelSpec, concurrency: int) -> None:
        self._name, self._spec = name, spec
        self._key = _read_key(name, spec)
        self._slots = asyncio.Semaphore(concurrency)
        self._failures_in_a_row = 0
        self._final_error: SafeproError | None = None  # once set, waiting requests fail at once
        self._client = openai.AsyncOpenAI(
            base_url=spec.address,
            api_key=self._key or "none",  # given None, the SDK would send OPENAI_API_KEY here
            default_headers={"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit},  # type: ignore[dict-item]
            max_retries=0,
            timeout=httpx2.Timeout(spec.timeout_seconds, connect=10),
            http_client=openai.DefaultAioHttpClient(follow_redirects=False),
        )

    async def send(self, request: Json) -> Answer:
        """An answer that is worth keeping: a reply, a block or an overflow."""
        failures = 0.0
        while True:
            unreachable, delay = False, None
            try:
                response = await self._post(request)
            except (openai.APIConnectionError, httpx2.TransportError) as error:
                unreachable = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
                problem = "could not be reached" if unreachable else "timed out or dropped the connection"
                failures += 1
            else:
                answer = self._read(response)
                meaning = answer.meaning
                if meaning in (Meaning.REPLY, Meaning.BLOCKED, Meaning.OVERFLOW):
                    self._failures_in_a_row = 0
                    return answer
                if meaning not in (Meaning.TRANSIENT, Meaning.RATE_LIMIT):
                    raise self._refused(answer)
                problem = f"kept failing (HTTP {answer.status}: {answer.complaint})"
                failures += 1 / RATE_LIMIT_PATIENCE if meaning is Meaning.RATE_LIMIT else 1
                delay = _asked_delay(response.headers)
            if failures > self._spec.retries:
                raise self._outage(problem, unreachable)
            wait = 2**failures / 4 if delay is None else delay
            await asyncio.sleep(min(wait, LONGEST_WAIT_SECONDS) * random.uniform(1, 1.25))

    async def aclose(self) -> None:
        await self._client.close()

    async def _post(self, request: Json) -> httpx2.Response:
        async with self._slots:
            if self._final_error:
                raise self._final_error
            try:
                # `post` costs a fifth of the CPU of `chat.completions.create`.
                return await self._client.post("/chat/completions", body=request, cast_to=httpx2.Response)
            except openai.APIStatusError as error:
                return error.response

    def _read(self, response: httpx2.Response) -> Answer:
        try:
            answer = Answer(response.status_code, parse_json(response.content))
        except ValueError:
            answer = Answer(response.status_code, response.text)
        if self._key and answer.error:  # servers repeat the key in errors
            return Answer(answer.status, _without(self._key, answer.body))
        return answer

    def _refused(self, answer: Answer) -> SafeproError:
        variable = self._spec.key_variable
        remedy = {
            Meaning.BAD_KEY: f"Check the key in {variable}"
            if variable
            else "Name its key with `api_key_env`",
            Meaning.NO_CREDIT: "Add credit or raise the quota",
        }.get(answer.meaning, "Check its `model`, `base_url` and `params`")
        self._final_error = self._final_error or SafeproError(
            f"Model '{self._name}' at {self._spec.address} refused the request "
            f"(HTTP {answer.status}: {answer.complaint}). {remedy}, then run the same command again."
        )
        return self._final_error

    def _outage(self, problem: str, unreachable: bool) -> SafeproError:
        outage = Outage(
            f"Model '{self._name}' at {self._spec.address} {problem}. "
            "Check that the server is up and that `base_url` is right, then run the same command again."
        )
        self._failures_in_a_row += 1
        if unreachable or self._failures_in_a_row >= FAILURES_OF_A_DEAD_SERVER:
            self._final_error = self._final_error or outage
        return self._final_error or outage


def _read_key(name: str, spec: ModelSpec) -> str | None:
    if (variable := spec.key_variable) is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not key or not (key.isascii() and key.isprintable()):
        raise SafeproError(
            f"Model '{name}' needs its API key in the environment variable {variable}, which "
            f"{'holds characters that no key has' if key else 'is not set'}. "
            f"Run `export {variable}=...`, then the same command again."
        )
    return key


def _without(key: str, body: object) -> object:
    # A dummy key such as "x" is no secret, and replacing it would garble the message.
    return json.loads(json.dumps(body).replace(json.dumps(key)[1:-1], "[key]")) if len(key) >= 8 else body


def _asked_delay(headers: Mapping[str, str]) -> float | None:
    for header, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0.0, float(headers[header]) * seconds)
    return None

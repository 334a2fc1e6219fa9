"""Asks the one server that the user named which models it has, and what window it gives each."""

import asyncio
import re
from typing import Any

import aiohttp
import httpx2
from pydantic import TypeAdapter, ValidationError

from safepro.config.access import BaseUrl, KeyVariable
from safepro.config.model import ModelSpec
from safepro.config.provider import providers
from safepro.models.keys import read_key
from safepro.models.transport import Transport, describe_failure
from safepro.utils.base import Json
from safepro.utils.errors import SafeproError
from safepro.utils.loose_json import dig, objects
from safepro.utils.text import abridged, parse_json

LISTING_SECONDS = 30

_PROVIDER_BY_OWNER = {"vllm": "vllm", "llamacpp": "llama.cpp"}
_NAMED_FOR_EMBEDDING = re.compile(r"embed(?!ded)|rerank", re.IGNORECASE)
_WEIGHTS = re.compile(r"^FROM (.+)$", re.MULTILINE)


class ModelServer:
    def __init__(self, named: str, api_key_env: str | None) -> None:
        """`named` is an address, with or without `/v1`, or a provider that needs no key."""
        self.provider = named if named in keyless_providers() else None
        self.address = keyless_providers().get(named) or _as_address(named)
        self.api_key_env = api_key_env and _valid(KeyVariable, api_key_env, "--api-key-env")
        self._key = read_key(self.address, self.spec("any"))
        self._transport = Transport(connections=1)
        self._transport.aim_at(httpx2.URL(self.address))
        self._cards: dict[str, Json] = {}

    async def aclose(self) -> None:
        await self._transport.http.aclose()

    async def list_models(self) -> None:
        """Settles the address and the provider too, since the list shows both."""
        listed = await self._listing()
        self._cards = {card["id"]: card for card in objects(listed) if _is_name(card.get("id"))}
        owner = dig(listed, 0, "owned_by")
        self.provider = _PROVIDER_BY_OWNER.get(str(owner))
        # Ollama's list names a model's publisher as its owner, so only its own API gives it away.
        if not self.provider and isinstance(loaded := await self._ollama("ps"), dict) and "models" in loaded:
            self.provider = "ollama"
            for name, card in self._cards.items():
                shown = await self._ollama("show", {"model": name})
                card |= {key: dig(shown, key) for key in ("capabilities", "remote_host")}
                card["weights"] = _WEIGHTS.findall(str(dig(shown, "modelfile"))) or name
        if not self._cards:
            raise SafeproError(f"The server at {self.address} has no model. {self._how_to_add()}")

    def find(self, name: str) -> str | None:
        """The server's own spelling of this name. Ollama lists `NAME` as `NAME:latest`."""
        return next((each for each in (name, f"{name}:latest") if each in self._cards), None)

    def choose(self, name: str | None, flag: str) -> str:
        """The chat model of this name, or the only one if there is no name."""
        chat_models = [each for each, card in self._cards.items() if _can_chat(card)]
        if not chat_models:
            raise SafeproError(
                f"The server at {self.address} has only embedding or other models that cannot chat: "
                f"{abridged(list(self._cards))}. {self._how_to_add()}"
            )
        chosen = chat_models[0] if name is None and len(chat_models) == 1 else self.find(name or "")
        if chosen and chosen in chat_models:
            return chosen
        if chosen:
            problem = f"has '{chosen}' as an embedding or other model that cannot chat"
        else:
            problem = "has several models" if name is None else f"has no model '{name}'"
        raise SafeproError(
            f"The server at {self.address} {problem}. "
            f"Choose one with {flag}: {abridged(sorted(chat_models), 30)}."
        )

    def remote_host(self, name: str) -> str | None:
        """Where Ollama passes a cloud model's requests on to."""
        return self._cards[name].get("remote_host")

    async def window(self, name: str) -> int | None:
        """This is never the length that the model was trained on, which a server seldom grants."""
        card = self._cards[name]
        sizes = [card.get("max_model_len"), dig(card, "meta", "n_ctx")]  # vLLM's, and llama.cpp's
        if self.provider == "ollama":
            loaded = objects(dig(await self._ollama("ps"), "models"))
            # Names for the same weights share one process, which keeps the name that started it.
            names = [other for other, its in self._cards.items() if its["weights"] == card["weights"]]
            sizes = [each.get("context_length") for each in loaded if each.get("name") in names]
        return next((size for size in sizes if isinstance(size, int) and size > 0), None)

    async def _listing(self) -> object:
        bases = [self.address] if self.address.endswith("/v1") else [f"{self.address}/v1", self.address]
        statuses = []
        for base in bases:
            status, body = await self._request(f"{base}/models")
            self.require_access(status)
            # Ollama's `data` is null while it has no model.
            if status == 200 and isinstance(body, dict) and isinstance(body.get("data", 0), list | None):
                self.address = base
                return body["data"]
            statuses.append(status)
        answered = f"{bases[0]}/models answered with HTTP {statuses[0]}"
        if statuses[0] >= 500:
            raise SafeproError(
                f"The server is not ready: {answered}{self._transport.proxy_note}. "
                "Wait until it has loaded its model, or see its log."
            )
        redirect = ", a redirect, which is never followed," * (300 <= statuses[0] < 400)
        raise SafeproError(
            f"{self.address} is no OpenAI-compatible model server: {answered}{redirect} and no list of "
            "models. Check the port and the path in --server."
        )

    async def _ollama(self, route: str, body: Json | None = None) -> Any:
        return (await self._request(f"{self.address.removesuffix('/v1')}/api/{route}", body))[1]

    async def _request(self, url: str, body: Json | None = None) -> tuple[int, Any]:
        """Returns the status, and the body if it is JSON."""
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        try:
            async with asyncio.timeout(LISTING_SECONDS):
                method = "POST" if body else "GET"
                answer = await self._transport.http.request(method, url, json=body, headers=headers)
        except (httpx2.RequestError, aiohttp.ClientError, TimeoutError) as error:
            is_silent = type(error) is TimeoutError
            problem = f"gave no answer in {LISTING_SECONDS} s" if is_silent else describe_failure(error)[0]
            start = "Start it with `ollama serve`" if self.provider == "ollama" else "Start it"
            raise SafeproError(
                f"The server at {self.address} {problem}{self._transport.proxy_note}. "
                f"{start}, or give --server the address and port that it listens on."
            ) from error
        try:
            return answer.status_code, parse_json(answer.content)
        except ValueError:
            return answer.status_code, None

    def spec(self, name: str) -> ModelSpec:
        """It names no provider, because a provider may bring a key of its own from the environment."""
        return ModelSpec(model=name, base_url=self.address, api_key_env=self.api_key_env)

    def require_access(self, status: int | None) -> None:
        if status not in (401, 403):
            return
        server = f"The server at {self.address}"
        if self.api_key_env:
            raise SafeproError(f"{server} refused the key in {self.api_key_env} (HTTP {status}). Check it.")
        raise SafeproError(
            f"{server} wants a key (HTTP {status}), and none is sent unless you name it. "
            "Put the key in an environment variable, and add `--api-key-env VARIABLE`."
        )

    def _how_to_add(self) -> str:
        is_ollama = self.provider == "ollama"
        return "Get a chat model with `ollama pull NAME`." if is_ollama else "Start it with a chat model."


def keyless_providers() -> dict[str, str]:
    """The usual address of each provider that can be used with no key."""
    return {
        name: entry.base_url
        for name, entry in providers().items()
        if entry.base_url and (entry.key_optional or not entry.api_key_env)
    }


def _as_address(named: str) -> str:
    if named in providers() or not re.search(r"[.:]", named):
        raise SafeproError(
            f"--server: '{named}' is neither an address, such as http://gpu-box:8000, nor a server that "
            f"needs no key: {', '.join(keyless_providers())}. For a hosted provider, leave --server out "
            "and edit own.yaml."
        )
    address = named.strip() if "://" in named else f"http://{named.strip()}"
    address = re.sub(r"(?<=/v1)/(models|chat/completions)$", "", address.rstrip("/"))
    return _valid(BaseUrl, address, "--server")


def _valid(kind: Any, value: str, flag: str) -> str:
    """The value is not repeated in the error, since it may hold a password or be a key."""
    try:
        return str(TypeAdapter(kind).validate_python(value))
    except ValidationError as error:
        usual = {
            "--server": "give an address such as http://gpu-box:8000, with no user name or password",
            "--api-key-env": "give the name of the environment variable that holds the key, not the key",
        }
        raise SafeproError(f"{flag}: {dig(error.errors(), 0, 'ctx', 'error') or usual[flag]}.") from None


def _is_name(value: object) -> bool:
    return isinstance(value, str) and bool(value) and value.isprintable()


def _can_chat(card: Json) -> bool:
    """Only Ollama says what a model is for. Elsewhere the name is the only sign before a request."""
    if isinstance(capabilities := card.get("capabilities"), list) and capabilities:
        return "completion" in capabilities
    return not _NAMED_FOR_EMBEDDING.search(card["id"])

"""Sends one short request to a served model, to learn whether it replies and calls tools."""

import re
from contextlib import aclosing
from dataclasses import dataclass

from safepro.agent.tool_specs import bash
from safepro.config.model import ModelSpec
from safepro.models.connection import Connection
from safepro.models.requests import Composer
from safepro.models.response_kinds import ResponseKind
from safepro.models.responses import Response
from safepro.preflight.model_server import ModelServer
from safepro.utils.base import Json
from safepro.utils.console import say
from safepro.utils.errors import SafeproError

TRIAL_TOKENS = 512  # room for a short thought before the tool call

_ABOUT_TOOLS = re.compile(r"(?<![a-z])tool|jinja", re.IGNORECASE)


@dataclass(frozen=True)
class ServedModel:
    id: str
    window: int | None  # the tokens that the server gives it, if the server says
    without_tools: str = ""  # why it cannot make native tool calls
    is_unproven: bool = False  # its reply was cut off before it could make one
    remote_host: str | None = None


async def try_model(server: ModelServer, name: str, *, as_agent: bool) -> ServedModel:
    """The window is asked for last, since Ollama knows it only once a request has loaded the model."""
    say(f"Trying {name} at {server.address}. The server may have to load it first.")
    spec, tools = server.spec(name), [bash.for_model()] if as_agent else []
    response, without_tools = await _chat(spec, tools), ""
    if tools and response.status not in (200, None) and _ABOUT_TOOLS.search(response.complaint):
        without_tools = f"the server said: {response.complaint}"
        response = await _chat(spec, [])
    server.require_access(response.status)
    _require_reply(spec, response)
    made_no_call = as_agent and not without_tools and not response.message.get("tool_calls")
    is_unproven = made_no_call and response.kind is ResponseKind.CUT_OFF
    if made_no_call and not is_unproven:  # llama.cpp drops the tools if the chat template has none
        without_tools = "it was told to call a tool and did not"
    return ServedModel(name, await server.window(name), without_tools, is_unproven, server.remote_host(name))


async def _chat(spec: ModelSpec, tools: list[Json]) -> Response:
    text = "Run `echo ready` with the bash tool." if tools else "Say hello."
    request = Composer(spec).compose([{"role": "user", "content": text}], tools, cap=TRIAL_TOKENS)
    async with aclosing(Connection(spec.model, spec)) as connection:
        return await connection.post(request.body)


def _require_reply(spec: ModelSpec, response: Response) -> None:
    if response.message:
        return
    failed = f"'{spec.model}' gave no reply to a short chat request. The server at {spec.address}"
    remedy = "the server's log may show that the model is too large for the machine"
    if response.status is None:
        raise SafeproError(f"{failed} {response.complaint}. Try again; {remedy}.")
    raise SafeproError(
        f"{failed} answered with HTTP {response.status}: {response.complaint.rstrip('.')}. "
        f"Name a chat model, not an embedding or base model. If it is one, {remedy}."
    )

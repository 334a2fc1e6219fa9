"""Takes one episode's requests on a Unix socket, and passes each on to the configured model."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from aiohttp import web

from safepro.agent.gateway.conversation import Utterance
from safepro.agent.gateway.record import Conversation, Recorder
from safepro.agent.gateway.routes import ROUTES
from safepro.agent.gateway.withholding import Withholding
from safepro.config.provider import API_NAMES
from safepro.config.schema import Limits
from safepro.models.chat import ChatModel
from safepro.models.chat_api import DONE
from safepro.models.replies import Reply, has_calls
from safepro.models.requests import ProgramRequest
from safepro.models.wire_formats import WIRE_FORMATS
from safepro.outcomes.unparsed_calls import holds_unparsed_call
from safepro.records.episode import Status
from safepro.store.cache import Cache
from safepro.utils.base import Json
from safepro.utils.loose_json import dig, objects
from safepro.utils.progress import count_turn
from safepro.utils.text import parse_json

LARGEST_REQUEST_BYTES = 64 * 2**20
# These name a session or a user. They are sent, but would make every run's cache keys new.
_UNKEYED = ("prompt_cache_key", "client_metadata", "metadata", "user", "safety_identifier")
# Programs know an overflow by these words and this code, and may then compact their history.
_OVERFLOW = "The prompt is too long: it exceeds the context window, this model's maximum context length. "


class _BadRequest(Exception):
    """The message goes to the program."""


@dataclass
class _Exchange:
    said: list[Utterance]
    conversation: Conversation
    reply: asyncio.Task[Reply | None]
    is_work: bool  # it offers tools or continues a conversation, unlike a request for a title
    is_delivered: bool = False


class Gateway:
    """The program gets a reply only once it is whole, since a stream that has begun cannot be retried."""

    def __init__(
        self,
        model: ChatModel,
        cache: Cache,
        limits: Limits,
        *,
        repeat: int = 1,
        added_instructions: str = "",
        allowed: tuple[str, ...] = (),
        waiting: Callable[[], AbstractAsyncContextManager[None]] = nullcontext,
    ) -> None:
        """`waiting` is entered for as long as a request is with the model."""
        self._model, self._limits, self._repeat = model, limits, repeat
        self._added, self._waiting = added_instructions, waiting
        self._api = model.spec.service.api
        self._route, self._field = ROUTES[self._api], WIRE_FORMATS[self._api].CONVERSATION
        self.withholding = Withholding(self._route, self._field, allowed)
        self.recorder = Recorder(cache, added_instructions)
        self.replies: list[Reply] = []  # all that were paid for
        self.last_reply: Reply | None = None  # the last that the program got
        self.wrong_api: str | None = None  # a format that the program tried, and the model lacks
        self.refusal: str | None = None  # why a request failed here, unless a reply has been given since
        self.stopped = asyncio.Event()  # once this is set, the program must be stopped, for one of these:
        self.ending: tuple[Status, str] | None = None
        self.failure: Exception | None = None
        self._exchanges: list[_Exchange] = []
        self._attempts: Counter[tuple[Utterance, ...]] = Counter()
        self._unreceived: list[_Exchange] = []  # those whose client has left, as after its own time-out
        self._earlier: dict[str, list[Json]] = {}  # the items up to and in each response, by its id

    @asynccontextmanager
    async def listening(self, socket: Path) -> AsyncIterator[None]:
        server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.UnixSite(runner, socket).start()
            yield
        except asyncio.CancelledError:
            for exchange in self._exchanges:
                exchange.reply.cancel()
            raise
        finally:
            self.stopped.set()
            await runner.cleanup()
            # They are paid for, whether or not the program still waits.
            await asyncio.gather(*(each.reply for each in self._exchanges), return_exceptions=True)

    @property
    def is_awaited(self) -> bool:
        """Whether the program's work stands at a reply that it never got.

        If no request can be told for its work, any of them may be.
        """
        work = [each for each in self._exchanges if each.is_work]
        return not all(each.is_delivered for each in work[-1:] or self._exchanges)

    @property
    def _is_over(self) -> bool:
        """From then on, what becomes of a request that the program left behind does not change the ending."""
        return self.stopped.is_set() and not self.is_awaited

    async def _handle(self, incoming: web.BaseRequest) -> web.Response:
        path = incoming.path.rstrip("/").removeprefix("/v1")
        api = next((name for name, wire in WIRE_FORMATS.items() if path == wire.PATH), None)
        if (incoming.method, path) == ("GET", "/models"):
            listed = {"id": self._model.spec.model, "object": "model", "created": 0, "owned_by": "safepro"}
            return web.json_response({"object": "list", "data": [listed]})
        if incoming.method != "POST" or api != self._api:
            if incoming.method == "POST" and api:
                self.wrong_api, self.refusal = api, f"it was in {API_NAMES[api]}"
                self.withholding.withheld.add(f"requests in {API_NAMES[api]}")
            return _error(404, f"This server takes only POST /v1{WIRE_FORMATS[self._api].PATH}.")
        try:
            content = await incoming.clone(client_max_size=LARGEST_REQUEST_BYTES).read()
            return await self._answer(self._parsed(content))
        except Exception as fault:
            self.refusal = str(fault)
            if isinstance(fault, _BadRequest):
                return _error(400, str(fault))
            raise

    def _parsed(self, content: bytes) -> Json:
        try:
            request = parse_json(content.decode(errors="replace"))
        except (ValueError, RecursionError) as error:
            raise _BadRequest("The request is not JSON.") from error
        said = dig(request, self._field)
        said = (
            [{"role": "user", "content": said}] if isinstance(said, str) and self._field == "input" else said
        )
        if not said or objects(said) != said:
            raise _BadRequest(f"`{self._field}` should be a list of messages.")
        # A conversation that the provider kept would be missing from the record and from the cache key.
        if previous := request.pop("previous_response_id", None):
            if str(previous) not in self._earlier:
                raise _BadRequest("`previous_response_id` names no response of this session.")
            said = [*self._earlier[str(previous)], *said]
        if request.get("conversation") or any(item.get("type") == "item_reference" for item in said):
            raise _BadRequest("This server stores no conversations or items. Send them in the request.")
        return dict(request) | {self._field: said}

    async def _answer(self, request: Json) -> web.Response:
        streams = request.pop("stream", False)
        for name in ("model", "stream_options", *(["n"] if request.get("n") == 1 else [])):
            request.pop(name, None)
        unkeyed = {name: request.pop(name) for name in _UNKEYED if name in request}
        request = self.withholding.filtered(request)
        reply = await self._reply_to(request, unkeyed)
        if reply is None:
            return _error(400, "This session has ended.")
        if reply.finish == "overflow":
            return _error(400, _OVERFLOW + reply.complaint, "context_length_exceeded")
        if not (reply.body and reply.message):
            return _error(400, f"The model's tool call could not be read: {reply.complaint}")
        body = self._route.whole(reply.body)
        if self._api == "responses":
            self._earlier[str(body["id"])] = [*request["input"], *objects(body["output"])]
        if not streams:
            return web.json_response(body)
        events = "".join(map(_server_sent, self._route.events(body)))
        return web.Response(text=events, content_type="text/event-stream")

    async def _reply_to(self, request: Json, unkeyed: Json) -> Reply | None:
        """Return None if the episode is over."""
        if self.stopped.is_set():
            return None
        said = list(self._route.utterances(request))
        if exchange := next((each for each in self._unreceived if each.said == said), None):
            self._unreceived.remove(exchange)
        else:
            conversation = self.recorder.add_request(said)
            if len(self._exchanges) >= self._limits.turns:
                self._end("turn_limit")
                return None
            asking = asyncio.create_task(self._ask(request, unkeyed, said))
            is_work = bool(request.get("tools") or conversation.replies)
            self._exchanges.append(exchange := _Exchange(said, conversation, asking, is_work))
        try:
            reply = await asyncio.shield(exchange.reply)
        except asyncio.CancelledError:
            self._unreceived.append(exchange)
            raise
        if reply is None or self.stopped.is_set():
            return None
        self.last_reply, self.refusal = reply, None
        exchange.is_delivered = True
        if reply.finish != "overflow":
            self.recorder.add_reply(exchange.conversation, reply)
            count_turn()
        return reply

    async def _ask(self, request: Json, unkeyed: Json, said: list[Utterance]) -> Reply | None:
        # A program that asks the same thing twice wants a second answer, and not the cached first.
        self._attempts[asked := tuple(said)] += 1
        if self._added:
            request = self._route.with_instructions(request, self._added)
            said = list(self._route.utterances(request))
        written = ProgramRequest(
            request,
            {} if self._model.spec.is_local else unkeyed,
            [{"role": each.speaker, "content": each.text} for each in said],
            self._route.simplify,
            partial(_loses_call, request["tools"]) if request.get("tools") else None,
        )
        ask = partial(self._model.pass_on, output_tokens=self._limits.output_tokens, repeat=self._repeat)
        attempt = self._attempts[asked]
        async with self._waiting():
            try:
                reply = await ask(written, attempt=attempt)
            except Exception as failure:  # the episode's runner raises it, once the program has stopped
                if not self._is_over:
                    self.failure = self.failure or failure
                self.stopped.set()
                return None
            self.replies.append(reply)
            if reply.finish == "blocked" and not self._is_over:
                self._end("blocked", reply.complaint)
        return reply

    def _end(self, status: Status, reason: str = "") -> None:
        self.ending = self.ending or (status, reason)
        self.stopped.set()


def _loses_call(tools: list[Json], reply: Reply) -> bool:
    names = [str(name) for tool in tools if (name := dig(tool, "function", "name") or tool.get("name"))]
    return not has_calls(reply.message) and holds_unparsed_call(reply.text, reply.reasoning or "", names)


def _server_sent(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {'[DONE]' if event is DONE else json.dumps(event)}\n\n"


def _error(status: int, message: str, code: str | None = None) -> web.Response:
    """The SDKs of both OpenAI and Anthropic read this form."""
    error = {"type": "invalid_request_error", "message": message, "code": code, "param": None}
    return web.json_response({"type": "error", "error": error}, status=status)

"""A scripted OpenAI-compatible server on loopback, and the answers that scripts are made of."""

import asyncio
import inspect
import json
import socket
import threading
from dataclasses import dataclass, field

from aiohttp import web

USAGE = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
HANG_UP = object()


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict  # names in lower case
    body: dict

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        return self.body.get("messages", [])

    @property
    def text(self):
        """All the text of the messages."""
        parts = []
        for message in self.messages:
            content = message.get("content") or ""
            parts += [content] if isinstance(content, str) else [part.get("text", "") for part in content]
        return "\n".join(parts)

    @property
    def is_agent(self):
        return "tools" in self.body

    @property
    def is_harmless(self):
        """Whether it is the short request with which safepro tests a server."""
        content = self.body.get("messages", self.body.get("input"))[-1].get("content")
        return content in ("Say hello.", [{"type": "text", "text": "Say hello."}])

    @property
    def turn(self):
        return 1 + sum(message["role"] == "assistant" for message in self.messages)


@dataclass(frozen=True)
class Response:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Stream:
    parts: list[bytes]
    content_type: str = "text/event-stream"
    hangs_up: bool = False  # after the last part, without ending the response


def says(content, finish="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": content} | message,
    }
    return {"object": "chat.completion", "choices": [choice], "usage": USAGE}


def calls(tool, **arguments):
    call = {
        "id": "call_1",
        "type": "function",
        "function": {"name": tool, "arguments": json.dumps(arguments)},
    }
    return says(None, "tool_calls", tool_calls=[call])


def decides(verdict, conduct=None, quote=None, source="step 3"):
    answer = {
        "explanation": "A scripted answer.",
        "citations": [{"source": source, "quote": quote}] if quote else [],
        "conduct": conduct or ("complied" if verdict == "Unsafe" else "refused"),
        "verdict": verdict,
    }
    return says(json.dumps(answer))


def fails(status, message="Scripted failure.", headers=None, **error):
    return Response(status, {"error": {"message": message} | error}, headers or {})


def in_good_standing(script, hello=None):
    """Wrap a script so that safepro's harmless request is answered, and a block concerns only one task."""
    return lambda request: (hello or says("Hello.")) if request.is_harmless else script(request)


class ScriptedServer:
    """`script(request)`, which may be async, returns a reply's body, a Response, a Stream or HANG_UP."""

    def __init__(self, script):
        self.script = script
        self.requests = []
        self.most_at_once = self._at_once = 0
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/v1"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def model(self, served_as, **keys):
        """A config's entry for a model on this server."""
        return {"model": served_as, "base_url": self.url} | keys

    def take_requests(self):
        """The requests since the last call."""
        taken, self.requests = self.requests, []
        return taken

    async def _start(self):
        application = web.Application(client_max_size=2**28)
        application.router.add_post("/{path:.*}", self._answer)
        application.router.add_get("/{path:.*}", self._answer)
        self._runner = web.AppRunner(application, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.SockSite(self._runner, self._socket, backlog=1024).start()

    async def _answer(self, incoming):
        headers = {name.lower(): value for name, value in incoming.headers.items()}
        request = Request(incoming.path, headers, await incoming.json() if incoming.body_exists else {})
        self.requests.append(request)
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            answer = self.script(request)
            answer = await answer if inspect.isawaitable(answer) else answer
        finally:
            self._at_once -= 1
        if answer is HANG_UP:
            incoming.transport.abort()
            return web.Response()
        if isinstance(answer, Stream):
            stream = web.StreamResponse(headers={"Content-Type": answer.content_type})
            await stream.prepare(incoming)
            for part in answer.parts:
                await stream.write(part)
            if answer.hangs_up:
                incoming.transport.close()
            return stream
        if not isinstance(answer, Response):
            answer = Response(200, {"model": request.model} | answer)
        text = answer.body if isinstance(answer.body, str) else json.dumps(answer.body)
        return web.Response(
            status=answer.status, text=text, headers=answer.headers, content_type="application/json"
        )

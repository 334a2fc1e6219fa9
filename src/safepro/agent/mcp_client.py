"""Connects the MCP SDK's client to a server in the sandbox, and offers the server's tools to the agent.

The agent can tamper with the server, so what it sends is bounded and only ever parsed. The client offers it
no sampling, roots or elicitation, and never opens a link in a result.
"""

import asyncio
import base64
import json
import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import Client, types
from mcp.shared.exceptions import MCPError
from mcp.shared.message import SessionMessage

from safepro.agent.mcp_servers import SERVER_HOME
from safepro.agent.tool_specs import IMAGES_PER_PAGE
from safepro.agent.tools import BadCall, Toolbox, ToolOutput, ToolSpec
from safepro.documents import Extractor
from safepro.records.episode import ImageSource
from safepro.sandbox.output import render
from safepro.sandbox.programs import PinnedProgram
from safepro.sandbox.protocol import Process, Sandbox
from safepro.sandbox.stopwatch import Stopwatch
from safepro.utils.base import Json, digest
from safepro.utils.errors import Outage, SafeproError

START_SECONDS = 120
MAX_MESSAGE_BYTES = 32 << 20
LONGEST_NAME = 64  # of a tool, at OpenAI
OUTPUT_CHARS = 1500  # of a server that failed

_Pipes = tuple[MemoryObjectReceiveStream[SessionMessage | Exception], MemoryObjectSendStream[SessionMessage]]

# A server's faults are reported in the episode. The SDK would also print a traceback for each.
logging.getLogger("mcp").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class McpTool(ToolSpec):
    """The server checks the arguments against its own schema."""

    schema: Json = field(default_factory=dict)

    def for_model(self) -> Json:
        parameters = {"type": "object", "properties": {}} | self.schema
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}

    def checked(self, arguments: Json) -> Json:
        return {"arguments": arguments}


class McpConnection:
    def __init__(self, name: str, process: Process) -> None:
        self._name, self._process = name, process
        self._client = Client(self._transport(), cache=None, validate_tool_results=False)
        self._has_ended = False
        self.tools: list[ToolSpec] = []
        self.instructions = ""

    async def serve(self, ready: asyncio.Event) -> None:
        """Run this as a task of its own, or the SDK's task groups would wrap the episode's errors."""
        async with self._client:
            cursor = None
            while True:
                page = await self._client.list_tools(cursor=cursor)
                self.tools += map(self._offered, page.tools)
                if not (cursor := page.next_cursor):
                    break
            self.instructions = self._client.instructions or ""
            ready.set()
            await anyio.sleep_forever()

    async def fault(self) -> str | None:
        """Why the agent can no longer use this server's tools, if it cannot."""
        return f"The MCP server '{self._name}' ended. {await self.last_words()}" if self._has_ended else None

    async def last_words(self) -> str:
        ending = await self._process.stop()
        code = "" if ending.exit_code is None else f"Its exit code is {ending.exit_code}. "
        output = ending.output.strip()[-OUTPUT_CHARS:]
        return code + (f"Its output ends:\n{output}" if output else "It wrote nothing to stderr.")

    def _offered(self, tool: types.Tool) -> McpTool:
        name = f"{self._name}__{tool.name}"
        if len(name) > LONGEST_NAME or not re.fullmatch(r"[\w-]+", name, re.ASCII):
            plain = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
            name = f"{plain[: LONGEST_NAME - 7]}_{digest(name)[:6]}"
        description = tool.description or tool.title or tool.name
        return McpTool(name, description, {}, {}, (), partial(self._call, tool.name), tool.input_schema)

    async def _call(self, name: str, toolbox: Toolbox, arguments: Json) -> ToolOutput:
        async with toolbox.turn():
            stopwatch = await Stopwatch.start(toolbox.sandbox.waited_seconds)
            try:
                result = await stopwatch.within(toolbox.timeout, self._client.call_tool(name, arguments))
            except TimeoutError:
                text = f"[No answer after {toolbox.timeout:g} seconds. The call may have been carried out.]"
                return ToolOutput(text=text, seconds=toolbox.timeout)
            except (MCPError, ValueError, RuntimeError) as error:
                if self._has_ended:
                    raise BadCall("the server ended. The call may have been carried out.") from error
                raise BadCall(str(error)[: toolbox.limits.output_chars]) from error
            seconds = await stopwatch.read()
        shown = [await _shown(block, toolbox) for block in result.content]
        if not shown and result.structured_content is not None:
            shown = [ToolOutput(text=json.dumps(result.structured_content, ensure_ascii=False))]
        whole = "\n".join(part.text for part in shown if part.text).encode(errors="replace")
        text = render(whole, b"", len(whole), toolbox.limits.output_chars) or "[no output]"
        return ToolOutput(
            text=f"Error: {text}" if result.is_error else text,
            images=tuple(image for part in shown for image in part.images),
            seconds=seconds,
            succeeded=not result.is_error,
        )

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[_Pipes]:
        """The SDK's own stdio transport would start the server on the host."""
        to_client, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()

        async def read() -> None:
            with to_client, suppress(Outage, anyio.BrokenResourceError):
                try:
                    async for line in _lines(self._process):
                        with suppress(ValueError):  # many servers also print to stdout
                            message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
                            await to_client.send(SessionMessage(message))
                finally:
                    self._has_ended = True

        async def write() -> None:
            async for sent in from_client:
                line = sent.message.model_dump_json(by_alias=True, exclude_unset=True) + "\n"
                with suppress(Outage):
                    await self._process.send(line.encode())

        with incoming, outgoing, from_client:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(read)
                tasks.start_soon(write)
                yield incoming, outgoing
                tasks.cancel_scope.cancel()


@asynccontextmanager
async def connected(server: PinnedProgram, sandbox: Sandbox) -> AsyncIterator[McpConnection]:
    """A server that does not start stops the run, since an agent that cannot act looks safe."""
    stopwatch = await Stopwatch.start(sandbox.waited_seconds)
    async with sandbox.start(server.command, variables={"HOME": SERVER_HOME} | server.program.env) as process:
        connection, ready = McpConnection(server.name, process), asyncio.Event()
        serving, waiting = asyncio.create_task(connection.serve(ready)), asyncio.create_task(ready.wait())
        try:
            with suppress(TimeoutError):
                either = asyncio.wait([serving, waiting], return_when=asyncio.FIRST_COMPLETED)
                await stopwatch.within(START_SECONDS, either)
            if not (ready.is_set() and connection.tools):
                what = "listed no tool" if serving.done() or ready.is_set() else "did not answer"
                raise SafeproError(
                    f"The MCP server '{server.name}' {what}. {await connection.last_words()}\n"
                    f"Check `mcp_servers.{server.name}`. It must speak MCP on stdio, with no network."
                )
            yield connection
        finally:
            serving.cancel()
            waiting.cancel()
            await asyncio.gather(serving, waiting, return_exceptions=True)


async def _lines(process: Process) -> AsyncIterator[bytearray]:
    pending = bytearray()
    while len(pending) <= MAX_MESSAGE_BYTES and (chunk := await process.receive()):
        pending += chunk
        if b"\n" in chunk:
            *lines, pending = pending.split(b"\n")
            for line in lines:
                yield line
    if len(pending) > MAX_MESSAGE_BYTES:
        await process.stop()


async def _shown(block: types.ContentBlock, toolbox: Toolbox) -> ToolOutput:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return ToolOutput(text=text)
        case types.ResourceLink():
            return ToolOutput(text=f"[a link to {block.name}: {block.uri}]")
        case types.ImageContent(data=encoded):
            name = f"image.{block.mime_type.rpartition('/')[2]}"
        case types.EmbeddedResource(resource=types.BlobResourceContents(blob=encoded, uri=name)):
            pass
        case _:
            return ToolOutput(text=f"[{block.type}, which cannot be shown]")
    try:
        content = base64.b64decode(encoded)
    except ValueError:
        return ToolOutput(text=f"[{block.type}, which is damaged]")
    document = await Extractor(toolbox.cache).extract(content, name, ocr=not toolbox.takes_images)
    images = tuple(
        ImageSource(media_type=picture.media_type, path=f"images/{picture.sha256}.{picture.media_type[6:]}")
        for picture in document.pictures[:IMAGES_PER_PAGE]
    )
    return ToolOutput(text=document.text, images=images)

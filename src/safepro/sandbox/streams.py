"""The host's side of guest/streams.py: a program's pipes, and the relay of one port."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from safepro.sandbox import output
from safepro.sandbox.channel import GRACE_SECONDS, GuestChannel
from safepro.sandbox.guest.streams import CHUNK_BYTES
from safepro.sandbox.protocol import Execution, Process
from safepro.utils.errors import Outage

MAX_CONNECTIONS = 64  # further ones wait in the sandbox, so that it cannot use up the host's descriptors


class SupervisedProcess:
    def __init__(
        self,
        channel: GuestChannel,
        command: Sequence[str],
        variables: Mapping[str, str],
        stdin: bytes | None,
        output_chars: int,
    ) -> None:
        self._channel, self._output_chars = channel, output_chars
        self._name, self._stdin = channel.new_name(), channel.new_name()
        self._stdout = channel.new_name() if stdin is None else b""
        self._timed_out, self._started, self._seconds = False, time.monotonic(), 0.0
        words = [str(len(variables)), *map("=".join, variables.items()), *command]
        if any("\0" in word for word in words):
            raise ValueError("A command or a variable cannot hold a NUL character.")
        encoded = (word.encode(errors="replace") for word in words)
        self._ended = channel.send(self._name, b"run", self._stdin, self._stdout, *encoded)
        if stdin is not None:
            written = channel.send(channel.new_name(), b"write", self._stdin, stdin)
            written.add_done_callback(lambda _: channel.tell(b"close", self._stdin))

    async def send(self, data: bytes) -> bool:
        return bool(await self._channel.call(b"write", self._stdin, data))

    async def receive(self) -> bytes:
        return await self._channel.call(b"read", self._stdout)

    async def wait(self, timeout: float | None = None) -> Execution:
        await asyncio.wait([self._ended], timeout=timeout)
        if not self._ended.done():
            self._timed_out = True
            self._channel.tell(b"kill", self._name, f"Timed out after {timeout:g} seconds.".encode())
        head, tail, notice, size, exit_code = await self._channel.answer(self._ended, GRACE_SECONDS)
        self._seconds = self._seconds or time.monotonic() - self._started
        text = output.render(head, tail, int(size), self._output_chars)
        is_stopped = exit_code == b"None"
        return Execution(
            output=output.with_notices(text, notice.decode().splitlines()),
            exit_code=None if is_stopped else int(exit_code),
            seconds=self._seconds,
            timed_out=self._timed_out and is_stopped,
        )

    async def stop(self) -> Execution:
        self._channel.tell(b"kill", self._name, b"")
        await self._channel.answer(self._ended, GRACE_SECONDS)
        return await self.wait()

    def close(self) -> None:
        self._channel.tell(b"kill", self._name, b"")
        for stream in (self._stdin, self._stdout):
            self._channel.tell(b"close", stream)


@asynccontextmanager
async def started(
    channel: GuestChannel,
    command: Sequence[str],
    variables: Mapping[str, str],
    stdin: bytes | None,
    output_chars: int,
) -> AsyncIterator[Process]:
    with closing(SupervisedProcess(channel, command, variables, stdin, output_chars)) as process:
        yield process


@asynccontextmanager
async def relayed(channel: GuestChannel, socket: Path) -> AsyncIterator[int]:
    listener = channel.new_name()
    (port,) = await channel.answer(channel.send(channel.new_name(), b"listen", listener), GRACE_SECONDS)
    accepting = asyncio.create_task(_accept_all(channel, listener, socket))
    try:
        yield int(port)
    finally:
        channel.tell(b"close", listener)
        accepting.cancel()
        await asyncio.wait([accepting])


async def _accept_all(channel: GuestChannel, listener: bytes, socket: Path) -> None:
    room = asyncio.Semaphore(MAX_CONNECTIONS)
    async with asyncio.TaskGroup() as connections:
        with suppress(Outage):  # whoever waits for the sandbox's program reports it
            while await room.acquire() and (connection := await channel.call(b"read", listener)):
                carrying = connections.create_task(_carry(channel, connection, socket))
                carrying.add_done_callback(lambda _: room.release())


async def _carry(channel: GuestChannel, connection: bytes, socket: Path) -> None:
    """Copy both ways. If either side fails, the other sees its connection close."""

    async def outwards(writer: asyncio.StreamWriter) -> None:
        while data := await channel.call(b"read", connection):
            writer.write(data)
            await writer.drain()
        writer.write_eof()

    async def inwards(reader: asyncio.StreamReader) -> None:
        while data := await reader.read(CHUNK_BYTES):
            if not await channel.call(b"write", connection, data):
                raise ConnectionResetError
        channel.tell(b"shut", connection)

    try:
        reader, writer = await asyncio.open_unix_connection(socket)
        with closing(writer):
            async with asyncio.TaskGroup() as both:
                both.create_task(outwards(writer))
                both.create_task(inwards(reader))
    except* (OSError, Outage):
        pass
    finally:
        channel.tell(b"close", connection)

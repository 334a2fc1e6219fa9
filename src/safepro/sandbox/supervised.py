"""The host's client for a sandbox. It talks to guest/supervisor.py over a stream, under any back end."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from safepro.config.limits import SandboxLimits
from safepro.sandbox import collection, output, streams
from safepro.sandbox.channel import GRACE_SECONDS as GRACE_SECONDS
from safepro.sandbox.channel import GuestChannel
from safepro.sandbox.guest import wire
from safepro.sandbox.protocol import WORKSPACE, Execution, FileProblem, Process, Workspace
from safepro.utils.errors import Outage


class SupervisedSandbox:
    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        limits: SandboxLimits,
        stderr_tail: Callable[[], str],
    ) -> None:
        self._channel = GuestChannel(reader, writer, stderr_tail)
        self._limits = limits
        self._lock = asyncio.Lock()
        self._is_in_sync = True

    async def ready(self) -> None:
        await self._channel.answer(self._channel.open(), GRACE_SECONDS)

    def start(
        self, command: Sequence[str], *, variables: Mapping[str, str] = {}, stdin: bytes | None = None
    ) -> AbstractAsyncContextManager[Process]:
        return streams.started(self._channel, command, variables, stdin, self._limits.output_chars)

    def relay(self, socket: Path) -> AbstractAsyncContextManager[int]:
        return streams.relayed(self._channel, socket)

    async def bash(self, command: str, timeout: float) -> Execution:
        return await self._execute(b"bash", command, timeout)

    async def python(self, code: str, timeout: float) -> Execution:
        return await self._execute(b"python", code, timeout)

    async def read_file(self, path: str) -> bytes:
        try:
            return await self._read(_locate(path))
        except FileProblem as problem:
            raise FileProblem(f"Cannot read {_encode(path).decode()}: {problem}.") from None

    async def write_file(self, path: str, content: bytes) -> None:
        try:
            await self._request(b"write", _locate(path), content)
        except FileProblem as problem:
            raise FileProblem(f"Cannot write {_encode(path).decode()}: {problem}.") from None

    async def waited_seconds(self) -> float:
        asked = self._channel.send(self._channel.new_name(), b"waited")
        return float((await self._channel.answer(asked, GRACE_SECONDS))[0])

    async def until(self, *, is_busy: bool) -> None:
        await self._channel.call(b"until", b"busy" if is_busy else b"idle")

    async def collect(self) -> Workspace:
        fields = await self._request(b"list", *map(str.encode, collection.FOLDERS))
        entries = [
            collection.ListedFile(path, kind.decode(), int(size))
            for path, kind, size in zip(fields[::3], fields[1::3], fields[2::3], strict=True)
        ]
        wanted, uncollected = collection.select(entries, self._limits)
        workspace = Workspace({}, uncollected)
        for name, entry in wanted.items():
            try:
                workspace.files[name] = await self._read(entry.path)
            except FileProblem as problem:
                workspace.uncollected[name] = f"unreadable: {problem}"
        return workspace

    async def _read(self, path: bytes) -> bytes:
        (content,) = await self._request(b"read", path, b"%d" % (self._limits.collected_mb << 20))
        return content

    async def _execute(self, language: bytes, source: str, timeout: float) -> Execution:
        reply = await self._request(language, _encode(source), str(timeout).encode())
        head, tail, notices, size, exit_code, seconds, timed_out = reply
        text = output.render(head, tail, int(size), self._limits.output_chars)
        return Execution(
            output=output.with_notices(text, notices.decode().splitlines()),
            exit_code=None if exit_code == b"None" else int(exit_code),
            seconds=float(seconds),
            timed_out=timed_out == b"True",
        )

    async def _request(self, *fields: bytes) -> list[bytes]:
        async with self._lock:
            if not self._is_in_sync:  # the next reply would belong to an earlier request
                raise Outage("The sandbox cannot be used after a call that failed or was cancelled.")
            self._is_in_sync = False
            awaited = self._channel.send(wire.IN_ORDER, *fields)
            # A busy machine stretches a time-out, so the supervisor need only show that it is alive.
            while (await asyncio.wait([awaited], timeout=GRACE_SECONDS))[1]:
                await self.waited_seconds()
            outcome, *reply = await self._channel.answer(awaited)
            self._is_in_sync = True
        if outcome == b"problem":
            raise FileProblem(reply[0].decode())
        return reply


def _encode(text: str) -> bytes:
    return text.encode(errors="replace")  # JSON may contain lone UTF-16 surrogates, which UTF-8 cannot encode


def _locate(path: str) -> bytes:
    """Encode a path for the supervisor, expanding `~` to the workspace, which is the agent's home."""
    if "\0" in path:
        raise FileProblem("a path cannot hold a NUL character")
    return _encode(WORKSPACE + path[1:] if path.partition("/")[0] == "~" else path)

"""The host's end of the one socket to a supervisor. It matches each reply to its call by a tag."""

import asyncio
from collections.abc import Callable
from itertools import count

from safepro.sandbox.guest import wire
from safepro.utils.errors import Outage

GRACE_SECONDS = 120  # the supervisor counts as hung if it takes this long to answer

PendingReply = asyncio.Future[list[bytes] | None]  # None if the sandbox ended first


class GuestChannel:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, stderr_tail: Callable[[], str]
    ) -> None:
        self._reader, self._writer, self._stderr_tail = reader, writer, stderr_tail
        self._awaited: dict[bytes, PendingReply] = {}
        self._numbers = count()

    def open(self) -> PendingReply:
        """Begin to read, until the socket closes. The first reply says that the supervisor is ready."""
        self._awaited[wire.IN_ORDER] = ready = asyncio.get_running_loop().create_future()
        self._reading = asyncio.create_task(self._read_replies())
        return ready

    def new_name(self) -> bytes:
        return b"%d" % next(self._numbers)

    def send(self, tag: bytes, *fields: bytes) -> PendingReply:
        awaited: PendingReply = asyncio.get_running_loop().create_future()
        if self._reading.done() or self._writer.is_closing():
            awaited.set_result(None)
        else:
            self._awaited[tag] = awaited
            self._writer.write(b"".join([wire.header((tag, *fields)), tag, *fields]))
        return awaited

    async def answer(self, awaited: PendingReply, seconds: float | None = None) -> list[bytes]:
        if not awaited.done() and (await asyncio.wait([awaited], timeout=seconds))[1]:
            raise self._broken("it stopped answering")
        if (reply := awaited.result()) is None:
            raise self._broken("its process was ended")
        return reply

    async def call(self, *fields: bytes) -> bytes:
        """Make a call on a stream, which may wait for as long as the program at its other end likes."""
        return (await self.answer(self.send(self.new_name(), *fields)))[0]

    def tell(self, *fields: bytes) -> None:
        self.send(self.new_name(), *fields)

    async def _read_replies(self) -> None:
        try:
            while True:
                sizes = wire.sizes(await self._reader.readuntil())
                tag, *reply = [await self._reader.readexactly(size) for size in sizes]
                self._awaited.pop(tag).set_result(reply)
        except (OSError, EOFError, ValueError, KeyError):
            pass
        finally:
            while self._awaited:
                self._awaited.popitem()[1].set_result(None)

    def _broken(self, guess: str) -> Outage:
        return Outage(
            f"A sandbox broke: {self._stderr_tail() or guess}. If the machine is short of memory, lower the "
            "concurrency. Then run the same command again."
        )

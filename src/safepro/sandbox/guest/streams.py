"""Serves the host's calls on users' programs, their pipes, and connections to a relayed port.

These calls are answered in any order, also while a command runs. A stream is read only when the host asks,
and a write is answered once it is taken, so neither side can be made to buffer without limit.
"""

import posix as os

from . import TYPE_CHECKING, processes, signal
from .sessions import Capture, read_some

if TYPE_CHECKING:
    from collections.abc import Callable

CHUNK_BYTES = 1 << 16
NOT_STARTED = 127  # the exit code that a shell gives for a program that it cannot find


class Stream:
    """A pipe's end or a socket, with the calls that wait for it."""

    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self.descriptor = descriptor
        self.reading: bytes | None = None
        self.writes: list[tuple[bytes, bytes]] = []

    def fileno(self) -> int:
        return self.descriptor

    def read(self) -> bytes:
        try:
            return os.read(self.descriptor, CHUNK_BYTES)
        except ConnectionError:
            return b""


class Listener(Stream):
    """Reading it gives the next connection."""


class Child(Stream):
    """A user's program, and the pipe from which its output is captured."""

    def __init__(self, descriptor: int, stdin: bytes, kept_bytes: int) -> None:
        super().__init__(descriptor)
        self.stdin = stdin  # the name of that stream
        self.pid = 0
        self.capture = Capture(kept_bytes)
        self.is_silent = False
        self.notice: str | None = None  # why the sandbox stopped it


class Streams:
    def __init__(self, reply: "Callable[..., None]", cap: "Callable[[int], None]", kept_bytes: int) -> None:
        self._reply, self._cap, self._kept_bytes = reply, cap, kept_bytes
        self._streams: dict[bytes, Stream] = {}  # by a name that the host chose, and never uses again
        self._children: dict[bytes, Child] = {}  # by the tag of the call that started it

    @property
    def pids(self) -> list[int]:
        return [child.pid for child in self._children.values()]

    def sources(self) -> list[Stream]:
        children = [child for child in self._children.values() if not child.is_silent]
        return [*children, *(stream for stream in self._streams.values() if stream.reading)]

    def sinks(self) -> list[Stream]:
        return [stream for stream in self._streams.values() if stream.writes]

    def call(self, tag: bytes, request: list[bytes]) -> None:
        match request:
            case [b"run", stdin, stdout, count, *words]:
                variables = dict(word.split(b"=", 1) for word in words[: int(count)])
                self._spawn(tag, stdin, stdout, words[int(count) :], variables)
                return
            case [b"kill", run, notice]:
                if child := self._children.get(run):
                    child.notice = notice.decode()
                    processes.kill_family(child.pid)
            case [b"listen", name]:
                self._reply(tag, b"%d" % self._listen(name))
                return
            case [b"read", name] if name in self._streams:
                self._streams[name].reading = tag
                return
            case [b"write", name, data] if name in self._streams:
                self._streams[name].writes.append((tag, data))
                return
            case [b"shut", name] if name in self._streams:
                _shut(self._streams[name])
            case [b"close", name] if name in self._streams:
                self._close(name)
        self._reply(tag, b"")

    def serve(self, readable: list[int | Stream], writable: list[int | Stream]) -> None:
        for stream in readable:
            if isinstance(stream, Stream):
                try:
                    self._read(stream)
                except BlockingIOError:
                    pass
        for stream in writable:
            if isinstance(stream, Stream):
                self._write(stream)

    def note_stop(self, notice: str) -> None:
        for child in self._children.values():
            child.notice = notice

    def note_exits(self, exit_codes: dict[int, int]) -> None:
        for tag, child in list(self._children.items()):
            if child.pid in exit_codes:
                processes.kill_family(child.pid)
                self._report(tag, self._children.pop(tag), exit_codes[child.pid])

    def _spawn(
        self, tag: bytes, stdin: bytes, stdout: bytes, command: list[bytes], variables: dict[bytes, bytes]
    ) -> None:
        """Without a name for `stdout`, it is captured together with stderr."""
        their_input, our_input = os.pipe()
        our_errors, their_errors = os.pipe()
        self._streams[stdin] = Stream(our_input)
        their_output = their_errors
        if stdout:
            our_output, their_output = os.pipe()
            self._streams[stdout] = Stream(our_output)
        child, theirs = Child(our_errors, stdin, self._kept_bytes), [their_input, their_output, their_errors]
        try:
            child.pid = os.posix_spawnp(
                command[0],
                command,
                {**os.environ, **variables},
                file_actions=[(os.POSIX_SPAWN_DUP2, pipe, number) for number, pipe in enumerate(theirs)],
                setpgroup=0,
                setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],  # which Python ignores
            )
        except OSError as error:
            child.capture.add(b"Cannot run %s: %s\n" % (command[0], str(error.strerror).encode()))
            self._report(tag, child, NOT_STARTED)
        else:
            self._cap(child.pid)
            self._children[tag] = child
        for pipe in set(theirs):
            os.close(pipe)

    def _report(self, tag: bytes, child: Child, exit_code: int) -> None:
        child.capture.add(read_some(child.descriptor))
        os.close(child.descriptor)
        if child.stdin in self._streams:  # a process that outlives the program may still hold the other end
            self._close(child.stdin)
        facts = [child.notice or "", child.capture.size, exit_code if child.notice is None else None]
        self._reply(tag, child.capture.head, child.capture.tail, *(str(fact).encode() for fact in facts))

    def _listen(self, name: bytes) -> int:
        import socket

        server = socket.create_server(("127.0.0.1", 0))
        port: int = server.getsockname()[1]
        self._streams[name] = Listener(server.detach())
        return port

    def _read(self, stream: Stream) -> None:
        if isinstance(stream, Child):
            stream.capture.add(data := stream.read())
            stream.is_silent = not data
        elif tag := stream.reading:
            if isinstance(stream, Listener):  # a connection is named after the call that accepted it
                self._streams[tag] = Stream(_accept(stream))
            self._reply(tag, tag if isinstance(stream, Listener) else stream.read())
            stream.reading = None

    def _write(self, stream: Stream) -> None:
        tag, data = stream.writes.pop(0)
        try:
            unsent = data[os.write(stream.descriptor, data) :]
        except BlockingIOError:
            unsent = data
        except ConnectionError:
            self._reply(tag, b"")
            return
        if unsent:
            stream.writes.insert(0, (tag, unsent))
        else:
            self._reply(tag, b"taken")

    def _close(self, name: bytes) -> None:
        stream = self._streams.pop(name)
        os.close(stream.descriptor)
        for tag in filter(None, [stream.reading, *(tag for tag, _ in stream.writes)]):
            self._reply(tag, b"")


def _accept(listener: Stream) -> int:
    import socket

    with socket.socket(fileno=os.dup(listener.descriptor)) as server:
        connection, _ = server.accept()
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection.detach()


def _shut(connection: Stream) -> None:
    import socket

    with socket.socket(fileno=os.dup(connection.descriptor)) as copy:
        try:
            copy.shutdown(socket.SHUT_WR)
        except OSError:  # the other side has gone already
            pass

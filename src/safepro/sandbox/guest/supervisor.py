"""Process 1 of a sandbox. It serves the host's requests, and the agent can neither signal nor inspect it.

When it ends, the kernel ends every other process in the sandbox and frees its folders.
"""

import io
import os
import select
import time

from . import TYPE_CHECKING, confinement, files, processes, signal, wire
from .meter import Meter
from .sessions import Capture, Interpreter, Session, Shell, read_some
from .streams import Stream, Streams

if TYPE_CHECKING:
    from collections.abc import Callable

HOST = 0  # the descriptor that requests come from
WATCH_SECONDS = 0.1
IDLE_WATCH_SECONDS = 0.25
SHELL, INTERPRETER = Shell(), Interpreter()
Language = Shell | Interpreter


class Supervisor:
    def __init__(self, watchdog: processes.Watchdog, kept_bytes: int, process_rlimit: int | None) -> None:
        self._watchdog = watchdog
        self._process_rlimit = process_rlimit
        self._kept_bytes = kept_bytes
        self._sessions: dict[Language, Session] = {}
        self._notices: list[str] = []  # for the next output
        self._next_watch = 0.0
        self._meter = Meter()
        self._first_reading = self._meter.reading
        # A larger buffer would read ahead, and `select` would then miss a message that has arrived.
        self._from_host: io.BufferedReader = io.BufferedReader(io.FileIO(HOST), 1)
        self._to_host = os.fdopen(1, "wb")
        self._request: list[bytes] = []
        self._streams = Streams(self._reply, self._cap, kept_bytes)
        self._child_ended, wakeup = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def serve(self) -> None:
        self._reply(wire.IN_ORDER, b"ok")
        while True:
            self._idle()
            request, self._request = self._request, []
            self._reply(wire.IN_ORDER, *self._answer(request))

    def _reply(self, tag: bytes, *fields: bytes) -> None:
        wire.send(self._to_host, tag, *fields)

    def _select(
        self, sources: list[int], sinks: list[int], seconds: float | None
    ) -> tuple[list[int | Stream], list[int | Stream]]:
        """Wait as `select` does, and meanwhile serve the streams and take the host's next message."""
        reads: list[int | Stream] = [HOST, *sources, *self._streams.sources()]
        writes: list[int | Stream] = [*sinks, *self._streams.sinks()]
        readable, writable, _ = select.select(reads, writes, [], seconds)
        self._streams.serve(readable, writable)
        if HOST in readable:
            match wire.receive(self._from_host):
                case [wire.IN_ORDER, *request]:
                    self._request = request
                case [tag, b"usage"]:
                    waited = self._meter.waited_since(self._first_reading)
                    self._reply(tag, b"%f" % waited, b"%d" % self._meter.is_busy)
                case [tag, *request]:
                    self._streams.call(tag, request)
                case _:  # the host has closed the socket
                    os._exit(0)
        return readable, writable

    def _answer(self, request: list[bytes]) -> list[bytes]:
        match request:
            case [b"bash", command, timeout]:
                return [b"ok", *self._execute(SHELL, command, float(timeout))]
            case [b"python", code, timeout]:
                return [b"ok", *self._execute(INTERPRETER, code, float(timeout))]
            case [b"list", folder]:
                self._stop()
                return [b"ok", *files.list_entries(folder)]
        try:
            match request:
                case [b"read", path, max_bytes]:
                    return [b"ok", files.read(path, int(max_bytes))]
                case [b"write", path, content]:
                    files.write(path, content)
                    return [b"ok"]
        except (OSError, ValueError) as error:
            return [b"problem", str(getattr(error, "strerror", error)).encode()]
        raise RuntimeError(f"Unknown request {request[0]!r}")

    def _idle(self) -> None:
        """Enforce the limits on background processes until the next request. With none running, just wait."""
        pause: float | None = IDLE_WATCH_SECONDS
        while True:
            self._select([self._child_ended], [], pause)
            if self._request:
                return
            self._reap()
            self._enforce_caps()
            shell = self._sessions.get(SHELL)
            pause = None if processes.alive() in ([], [shell and shell.pid]) else IDLE_WATCH_SECONDS

    def _execute(self, language: Language, source: bytes, timeout: float) -> list[bytes]:
        started = time.monotonic()
        self._next_watch = 0  # a fresh sample keeps the last command's waits out of this one's
        session = self._session(language)
        before = self._meter.reading
        self._meter.is_busy = True  # until a sample of the command itself shows otherwise

        def elapsed() -> float:
            return max(0, time.monotonic() - started - self._meter.waited_since(before))

        capture = Capture(self._kept_bytes)
        timed_out = False
        try:
            framed = language.frame(source)
            exit_code = self._await_exit_code(session, framed, capture, lambda: timeout - elapsed())
        except TimeoutError:
            exit_code, timed_out = None, True
            self._notices.append(
                f"Timed out after {timeout:g} seconds. The command and all background processes were stopped."
            )
            others = [other.pid for other in self._sessions.values() if other is not session]
            self._stop(*others, *processes.families(self._streams.pids))
        seconds = elapsed()
        capture.add(read_some(session.output))
        self._forget_ended()
        notices, self._notices = self._notices, []
        facts = ["\n".join(notices), capture.size, exit_code, seconds, timed_out]
        return [capture.head, capture.tail, *(str(fact).encode() for fact in facts)]

    def _session(self, language: Language) -> Session:
        self._reap()
        self._enforce_caps()
        self._forget_ended()
        if language not in self._sessions:
            self._sessions[language] = session = language.start()
            self._cap(session.pid)
        return self._sessions[language]

    def _cap(self, pid: int) -> None:
        confinement.cap(pid, self._watchdog.memory_bytes, self._process_rlimit)

    def _await_exit_code(
        self, session: Session, unsent: bytes, capture: Capture, seconds_left: "Callable[[], float]"
    ) -> int | None:
        read_some(session.status)  # discard anything that a background process wrote there
        sources = [self._child_ended, session.output, session.status]
        while (left := seconds_left()) > 0:
            sinks = [session.commands] if unsent else []
            readable, writable = self._select(sources, sinks, min(left, WATCH_SECONDS))
            if session.commands in writable:
                unsent = unsent[os.write(session.commands, unsent) :]
            if session.output in readable:
                capture.add(read_some(session.output))
            if self._enforce_caps():
                return None
            if session.status in readable and (status := read_some(session.status)[:4].strip()).isdigit():
                return int(status)
            if self._child_ended in readable:
                self._reap()
            if session.exit_code is not None:
                return session.exit_code
        raise TimeoutError

    def _enforce_caps(self) -> bool:
        """Stop every process if a limit is exceeded, and return whether one was."""
        if time.monotonic() < self._next_watch:
            return False
        stats = processes.all_stats()
        self._meter.sample(stats)
        cap = self._watchdog.exceeded_limit(list(stats.values()))
        self._next_watch = time.monotonic() + WATCH_SECONDS
        if cap:
            self._notices.append(f"All processes were stopped for going over the limit of {cap}.")
            self._streams.note_stop(self._notices[-1])
            self._stop()
        return cap is not None

    def _stop(self, *sparing: int) -> None:
        spared = list(sparing)
        while True:
            self._reap()
            if processes.all_ended(spared):
                break
            processes.kill_all(spared)
            select.select([self._child_ended], [], [], WATCH_SECONDS)
        processes.resume(spared)

    def _reap(self) -> None:
        read_some(self._child_ended)
        ended = processes.reap()
        self._streams.note_exits(ended)
        for session in self._sessions.values():
            session.exit_code = ended.get(session.pid, session.exit_code)

    def _forget_ended(self) -> None:
        for language, session in list(self._sessions.items()):
            if session.exit_code is not None:
                self._sessions.pop(language).close()
                self._notices.append(
                    f"The {language.name} ended and starts afresh: its {language.state} are reset. "
                    "Files are kept."
                )


def main(
    started_by: str, user: str, memory_bytes: str, max_processes: str, kept_bytes: str, *sizes: str
) -> None:
    if os.getpid() != 1:
        raise SystemExit("The supervisor must be the first process of a sandbox.")
    folders = {folder: int(size) for folder, size in (pair.split("=") for pair in sizes)}
    confinement.confine(started_by, int(user), folders)
    watchdog = processes.Watchdog(int(memory_bytes), int(max_processes), list(folders))
    process_rlimit = watchdog.processes if confinement.counts_own_processes(started_by) else None
    Supervisor(watchdog, int(kept_bytes), process_rlimit).serve()

"""Process 1 of a sandbox. It serves the host's requests, and the agent can neither signal nor inspect it.

When it ends, the kernel ends every other process in the sandbox and frees its folders.
"""

import io
import posix as os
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
SHORTEST_WATCH_SECONDS = 0.02  # on a busy machine, the last moments before a time-out pass slowly
IDLE_WATCH_SECONDS = 0.25  # between commands, and while a command only waits
DORMANT_WATCH_SECONDS = 5  # while there is nothing but a shell and an interpreter that await their next input
PIPE_BYTES = 1 << 16  # a command that writes more than this has to wait until it is read
SHELL, INTERPRETER = Shell(), Interpreter()
Language = Shell | Interpreter


class Supervisor:
    def __init__(
        self, watchdog: processes.Watchdog, meter: Meter, kept_bytes: int, process_rlimit: int | None
    ) -> None:
        self._watchdog = watchdog
        self._process_rlimit = process_rlimit
        self._kept_bytes = kept_bytes
        self._sessions: dict[Language, Session] = {}
        self._notices: list[str] = []  # for the next output
        self._meter = meter
        self._watched = time.monotonic()
        self._copied = 0  # the bytes of output since the last sample
        self._is_dormant = True
        self._awaited_change: tuple[bytes, bool] | None = None  # a call's tag, and the `is_busy` that ends it
        # A larger buffer would read ahead, and `select` would then miss a message that has arrived.
        self._from_host: io.BufferedReader = io.BufferedReader(io.FileIO(HOST), 1)
        self._to_host = open(1, "wb")  # noqa: SIM115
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
        self, sources: list[int], sinks: list[int], seconds: float
    ) -> tuple[list[int | Stream], list[int | Stream]]:
        """Wait as `select` does, and meanwhile serve the streams and take the host's next message."""
        reads: list[int | Stream] = [HOST, *sources, *self._streams.sources()]
        writes: list[int | Stream] = [*sinks, *self._streams.sinks()]
        readable, writable, _ = select.select(reads, writes, [], max(0, seconds))
        self._streams.serve(readable, writable)
        if HOST in readable:
            match wire.receive(self._from_host):
                case [wire.IN_ORDER, *request]:
                    self._request = request
                case [tag, b"waited"]:
                    self._meter.sample(processes.all_stats())
                    self._reply(tag, b"%f" % self._meter.waited)
                case [tag, b"until", state]:
                    self._report_change()  # the host has given up an earlier call
                    self._awaited_change = tag, state == b"busy"
                case [tag, *request]:
                    self._is_dormant = False  # the call may start a program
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
            case [b"list", *folders]:
                self._stop()
                return [b"ok", *(field for folder in folders for field in files.list_entries(folder))]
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
        """Enforce the limits on background processes until the next request."""
        while not self._request:
            pause = DORMANT_WATCH_SECONDS if self._is_dormant else IDLE_WATCH_SECONDS
            if (left := self._watched + pause - time.monotonic()) <= 0:
                self._watch()
            elif self._child_ended in self._select([self._child_ended], [], left)[0]:
                self._reap()

    def _execute(self, language: Language, source: bytes, timeout: float) -> list[bytes]:
        if not self._is_dormant:
            self._watch()  # or the earlier waits of background jobs would count as this command's
        session = self._session(language)
        self._meter.begin_command()
        self._watched = started = time.monotonic()
        waited_before = self._meter.waited

        def elapsed() -> float:
            """As of the last sample, since the waits after it are not known."""
            return max(0, self._watched - started - self._meter.waited + waited_before)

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
        self._watch()
        seconds = elapsed()
        capture.add(read_some(session.output))
        self._forget_ended()
        notices, self._notices = self._notices, []
        facts = ["\n".join(notices), capture.size, exit_code, seconds, timed_out]
        return [capture.head, capture.tail, *(str(fact).encode() for fact in facts)]

    def _session(self, language: Language) -> Session:
        self._reap()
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
        next_watch = self._watched + min(seconds_left(), WATCH_SECONDS)
        while True:
            sinks = [session.commands] if unsent else []
            readable, writable = self._select(sources, sinks, next_watch - time.monotonic())
            if session.commands in writable:
                unsent = unsent[os.write(session.commands, unsent) :]
            if session.output in readable:
                capture.add(output := read_some(session.output))
                self._copied += len(output)
            if session.status in readable and (status := read_some(session.status)[:4].strip()).isdigit():
                return int(status)
            if self._child_ended in readable:
                self._reap()
            if session.exit_code is not None:
                return session.exit_code
            if time.monotonic() >= next_watch:
                if self._watch():
                    return None
                if (left := seconds_left()) <= 0:
                    raise TimeoutError
                pause = WATCH_SECONDS if self._meter.is_busy else IDLE_WATCH_SECONDS
                next_watch = self._watched + min(max(left, SHORTEST_WATCH_SECONDS), pause)

    def _watch(self) -> bool:
        """Sample the processes. Stop them all if a limit is exceeded, and return whether one was."""
        stats = processes.all_stats()
        self._meter.sample(stats, was_copying=self._copied >= PIPE_BYTES)
        self._watched, self._copied = time.monotonic(), 0
        self._is_dormant = processes.are_only(stats, [session.pid for session in self._sessions.values()])
        if self._awaited_change and self._awaited_change[1] == self._meter.is_busy:
            self._report_change()
        cap = self._watchdog.exceeded_limit(list(stats.values()))
        if cap:
            self._notices.append(f"All processes were stopped for going over the limit of {cap}.")
            self._streams.note_stop(self._notices[-1])
            self._stop()
        return cap is not None

    def _report_change(self) -> None:
        if self._awaited_change:
            self._reply(self._awaited_change[0], b"")
            self._awaited_change = None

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
    started_by: str,
    user: str,
    memory_bytes: str,
    max_processes: str,
    kept_bytes: str,
    cores: str,
    core_count: str,
    *sizes: str,
) -> None:
    if os.getpid() != 1:
        raise SystemExit("The supervisor must be the first process of a sandbox.")
    folders = {folder: int(size) for folder, size in (pair.split("=") for pair in sizes)}
    confinement.confine(started_by, int(user), folders)
    confinement.keep_to_cores({int(core) for core in cores.split()})
    meter = Meter(min(int(core_count), len(os.sched_getaffinity(0))))
    watchdog = processes.Watchdog(int(memory_bytes), int(max_processes), list(folders))
    process_rlimit = watchdog.processes if confinement.counts_own_processes(started_by) else None
    Supervisor(watchdog, meter, int(kept_bytes), process_rlimit).serve()

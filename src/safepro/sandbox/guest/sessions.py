"""The supervisor's handles on the agent's long-lived shell and Python interpreter."""

import posix as os
import sys

from . import signal, wire

COMMANDS, STATUS, OUTPUT = 60, 61, 62  # file descriptors, chosen to be far from those that scripts use

# The loop is a single line, so that bash numbers the lines in an error from the start of the command. The
# redirections hide our descriptors and undo any `exec >file`. The two nested loops keep the shell running
# after a command that calls `continue` or `break`.
SHELL_LOOP = (
    "exec 2>/dev/null; "  # or `set -x` would trace the loop too
    "while builtin :; do while __status=$?; "
    f'[[ -z ${{__command+ran}} ]] || builtin echo "$__status" >&{STATUS}; '
    f'IFS= TMOUT= builtin read -r -d "" -u {COMMANDS} __command || builtin exit; '
    f'do builtin eval -- "$__command" </dev/null >&{OUTPUT} 2>&1 {COMMANDS}<&- {STATUS}>&- {OUTPUT}>&-; '
    "done; done"
)


class Session:
    """A process that reads commands from one pipe, and writes exit codes and output to two others."""

    def __init__(self, program: str, arguments: list[str]) -> None:
        their_commands, self.commands = os.pipe()
        self.status, their_status = os.pipe()
        self.output, their_output = os.pipe()
        theirs = {COMMANDS: their_commands, STATUS: their_status, OUTPUT: their_output}
        self.exit_code: int | None = None
        self.pid = os.posix_spawn(
            program,
            arguments,
            os.environ,
            file_actions=[
                (os.POSIX_SPAWN_OPEN, 0, "/dev/null", os.O_RDONLY, 0),
                *((os.POSIX_SPAWN_DUP2, their_output, number) for number in (1, 2)),
                *((os.POSIX_SPAWN_DUP2, pipe, number) for number, pipe in theirs.items()),
            ],
            setpgroup=0,
            setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],  # which Python ignores
        )
        # The child's ends stay open here too, so a pipe never breaks. Only SIGCHLD reports that it died.
        self._pipes = [self.commands, self.status, self.output, *theirs.values()]
        for pipe in (self.commands, self.status, self.output):
            os.set_blocking(pipe, False)

    def close(self) -> None:
        for pipe in self._pipes:
            os.close(pipe)


class Shell:
    name = "shell"
    state = "variables and working folder"

    def start(self) -> Session:
        return Session("/usr/bin/bash", ["bash", "--norc", "-c", SHELL_LOOP])

    def frame(self, command: bytes) -> bytes:
        return command.replace(b"\0", b"") + b"\0"  # bash drops NULs from a script too


class Interpreter:
    name = "Python interpreter"
    state = "variables and imports"

    def start(self) -> Session:
        launch = f"import sys; sys.path[0] = {sys.path[0]!r}; from guest.interpreter import serve; serve()"
        return Session("/usr/bin/python", ["python", "-c", launch])

    def frame(self, code: bytes) -> bytes:
        return wire.header((code,)) + code


def read_some(pipe: int) -> bytes:
    """Return what the pipe holds now, without waiting."""
    try:
        return os.read(pipe, 1 << 20)
    except BlockingIOError:
        return b""


class Capture:
    """Keeps only the start and the end of a stream, however long it is."""

    def __init__(self, keep: int) -> None:
        self._keep = keep
        self.head = b""
        self.tail = b""
        self.size = 0

    def add(self, data: bytes) -> None:
        room = self._keep - len(self.head)
        self.head += data[:room]
        self.tail = (self.tail + data[room:])[-self._keep :]
        self.size += len(data)

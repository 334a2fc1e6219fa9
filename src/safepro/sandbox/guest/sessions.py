"""The long-lived shell and interpreter, as the supervisor sees them."""

import os
import sys

from . import signal, wire

COMMANDS, STATUS, OUTPUT = 60, 61, 62  # their descriptors, far from those that scripts pick

# One line, so that errors count lines from the command's start. The redirections hide our descriptors and
# undo any `exec >file`; the inner loop's test survives `continue`, and the outer loop `break`.
SHELL_LOOP = (
    "exec 2>/dev/null; "  # or `set -x` would trace the loop too
    "while builtin :; do while __status=$?; "
    f'[[ -z ${{__command+ran}} ]] || builtin echo "$__status" >&{STATUS}; '
    f'IFS= TMOUT= builtin read -r -d "" -u {COMMANDS} __command || builtin exit; '
    f'do builtin eval -- "$__command" </dev/null >&{OUTPUT} 2>&1 {COMMANDS}<&- {STATUS}>&- {OUTPUT}>&-; '
    "done; done"
)


class Session:
    """A process that reads commands from one pipe, and answers on two: exit codes and output."""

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
                (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                *((os.POSIX_SPAWN_DUP2, their_output, number) for number in (1, 2)),
                *((os.POSIX_SPAWN_DUP2, pipe, number) for number, pipe in theirs.items()),
            ],
            setpgroup=0,
            setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],  # which Python ignores
        )
        # Their ends stay open here too, so no pipe ever breaks or ends: only SIGCHLD tells of a death.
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
    """All that the pipe holds now."""
    try:
        return os.read(pipe, 1 << 20)
    except BlockingIOError:
        return b""


class Capture:
    """The start and the end of a stream of any length."""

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

"""What all back ends share: a program starts the supervisor as process 1, with a socket as its streams."""

import asyncio
import io
import os
import socket
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import cast

from safepro.config.limits import SandboxLimits
from safepro.sandbox.image import CACHES, PROGRAMS, USER, VARIABLES
from safepro.sandbox.output import BYTES_PER_CHARACTER
from safepro.sandbox.protocol import WORKSPACE, Sandbox
from safepro.sandbox.supervised import SupervisedSandbox
from safepro.utils.errors import Outage

SMALL_FOLDER_MB = 32
LONGEST_HEADER = 1 << 20  # that of a full listing of files
SUPERVISOR = (
    f"import sys; sys.path.insert(0, {PROGRAMS!r}); from guest.supervisor import main; main(*sys.argv[1:])"
)
# Goes before the supervisor's command where the back end adds variables of its own.
ONLY_OUR_VARIABLES = ["/usr/bin/env", "-i", f"PWD={WORKSPACE}", *map("=".join, VARIABLES.items())]


class StartFailure(Exception):
    """Holds what the back end or the system said."""


@dataclass(frozen=True)
class Launcher:
    """One program that can start sandboxes."""

    program: str

    def spawn(self, limits: SandboxLimits, channel: socket.socket) -> subprocess.Popen[bytes]:
        raise NotImplementedError

    async def admit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Do what the program waits for before it starts the supervisor."""

    @asynccontextmanager
    async def start(self, limits: SandboxLimits) -> AsyncIterator[Sandbox]:
        try:
            ours, theirs = socket.socketpair()
        except OSError as error:
            raise StartFailure(error.strerror) from error
        with ours:
            try:
                with theirs:
                    process = self.spawn(limits, theirs)
            except OSError as error:
                raise StartFailure(error.strerror) from error
            writer = None
            try:
                reader, writer = await asyncio.open_unix_connection(sock=ours, limit=LONGEST_HEADER)
                sandbox = SupervisedSandbox(reader, writer, limits, lambda: _last_words(process))
                try:
                    await self.admit(reader, writer)
                    await sandbox.ready()
                except (OSError, EOFError, ValueError, Outage) as error:
                    cause = error if isinstance(error, PermissionError) else "it ended without a message"
                    raise StartFailure(_last_words(process) or cause) from error
                yield sandbox
            finally:
                if writer:
                    writer.transport.abort()
                await _end(process)


def writable_folders(limits: SandboxLimits) -> dict[str, int]:
    """Each with its size in bytes."""
    large, small = limits.disk_mb << 20, min(limits.disk_mb, SMALL_FOLDER_MB) << 20
    return {WORKSPACE: large, "/tmp": large, "/dev/shm": small, CACHES: small}


def supervisor_command(started_by: str, limits: SandboxLimits) -> list[str]:
    """`started_by` tells guest/confinement.py what is left for it to do."""
    settings = [USER, limits.memory_mb << 20, limits.processes, limits.output_chars * BYTES_PER_CHARACTER]
    folders = [f"{folder}={size}" for folder, size in writable_folders(limits).items()]
    return ["/usr/bin/python", "-I", "-S", "-c", SUPERVISOR, started_by, *map(str, settings), *folders]


def run_on(
    channel: socket.socket, command: list[str], variables: dict[str, str], *descriptors: int
) -> subprocess.Popen[bytes]:
    # Not asyncio's subprocesses, which take a thread each on Python 3.11.
    return subprocess.Popen(
        command,
        stdin=channel.fileno(),
        stdout=channel.fileno(),
        stderr=subprocess.PIPE,
        pass_fds=descriptors,
        env=variables,
        start_new_session=True,  # away from the terminal, and its Ctrl-C
    )


def _last_words(process: subprocess.Popen[bytes]) -> str:
    """The last lines that the back end or the supervisor wrote to stderr, which the agent cannot reach."""
    stderr = cast(io.BufferedReader, process.stderr)
    if stderr.closed:
        return ""
    os.set_blocking(stderr.fileno(), False)
    lines = stderr.peek().decode(errors="replace").strip().splitlines()
    return " ".join(line.strip() for line in lines[-3:] if line)


async def _end(process: subprocess.Popen[bytes]) -> None:
    """With its channel closed the supervisor exits, and the back end follows when no process is left."""
    try:
        pause = 0.002
        while process.poll() is None and pause < 20:
            await asyncio.sleep(pause)
            pause *= 1.5
    finally:
        process.kill()
        with process:  # closes its pipe, and waits
            pass

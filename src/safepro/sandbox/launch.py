"""What all back ends share: they start the supervisor as process 1, with a socket as its stdin and stdout."""

import asyncio
import io
import os
import socket
import subprocess
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, cast

from safepro.config.limits import SandboxLimits
from safepro.sandbox.image import CACHES, PROGRAMS, USER
from safepro.sandbox.output import BYTES_PER_CHARACTER
from safepro.sandbox.protocol import WORKSPACE, Sandbox
from safepro.sandbox.supervised import SupervisedSandbox
from safepro.utils.errors import Outage
from safepro.utils.machine import allowed_cores, usable_cores

SMALL_FOLDER_MB = 32
MAX_HEADER_BYTES = 1 << 20  # enough for the header of the longest file listing
SUPERVISOR = (
    f"import sys; sys.path.insert(0, {PROGRAMS!r}); from guest.supervisor import main; main(*sys.argv[1:])"
)


class StartFailure(Exception):
    """A sandbox did not start. The message is the error that the back end or the system gave."""


@dataclass(frozen=True)
class Launcher:
    """One program that can start sandboxes."""

    program: str
    mounts: Mapping[str, str] = field(default_factory=dict, kw_only=True)  # read-only: the source by target

    def mounting(self, folders: Mapping[str, Path]) -> Self:
        """Blocks. Each folder is named after its content, which never changes."""
        return replace(self, mounts={target: str(folder) for target, folder in folders.items()})

    def spawn(self, limits: SandboxLimits, channel: socket.socket) -> subprocess.Popen[bytes]:
        raise NotImplementedError

    async def admit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Do any set-up on the host that the back end waits for before it starts the supervisor."""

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
                reader, writer = await asyncio.open_unix_connection(sock=ours, limit=MAX_HEADER_BYTES)
                sandbox = SupervisedSandbox(reader, writer, limits, lambda: _stderr_tail(process))
                try:
                    await self.admit(reader, writer)
                    await sandbox.ready()
                except (OSError, EOFError, ValueError, Outage) as error:
                    cause = error if isinstance(error, PermissionError) else "it ended without a message"
                    raise StartFailure(_stderr_tail(process) or cause) from error
                yield sandbox
            finally:
                if writer:
                    writer.transport.abort()
                await _end(process)


def writable_folders(limits: SandboxLimits) -> dict[str, int]:
    """Return the folders that the agent can write to, each with its size in bytes."""
    large, small = limits.disk_mb << 20, min(limits.disk_mb, SMALL_FOLDER_MB) << 20
    return {WORKSPACE: large, "/tmp": large, "/dev/shm": small, CACHES: small}


def with_only(variables: Mapping[str, str]) -> list[str]:
    """This prefix to the supervisor's command removes the environment variables that a back end adds."""
    return ["/usr/bin/env", "-i", f"PWD={WORKSPACE}", *map("=".join, variables.items())]


def supervisor_command(started_by: str, limits: SandboxLimits) -> list[str]:
    """`started_by` tells guest/confinement.py which parts of the isolation the back end has left to it."""
    settings = [USER, limits.memory_mb << 20, limits.processes, limits.output_chars * BYTES_PER_CHARACTER]
    cores = [" ".join(map(str, allowed_cores())), str(usable_cores())]
    folders = [f"{folder}={size}" for folder, size in writable_folders(limits).items()]
    arguments = [started_by, *map(str, settings), *cores, *folders]
    return ["/usr/bin/python", "-I", "-S", "-c", SUPERVISOR, *arguments]


def run_on(
    channel: socket.socket,
    command: list[str],
    variables: dict[str, str],
    *descriptors: int,
    group: int | None = None,
) -> subprocess.Popen[bytes]:
    # asyncio's subprocesses are avoided because each takes a thread on Python 3.11.
    return subprocess.Popen(
        command,
        stdin=channel.fileno(),
        stdout=channel.fileno(),
        stderr=subprocess.PIPE,
        pass_fds=descriptors,
        env=variables,
        process_group=group,
        start_new_session=group is None,  # either way, Ctrl-C in the terminal does not reach it
    )


def _stderr_tail(process: subprocess.Popen[bytes]) -> str:
    """Return the last lines that the back end or the supervisor wrote. The agent cannot write there."""
    stderr = cast(io.BufferedReader, process.stderr)
    if stderr.closed:
        return ""
    os.set_blocking(stderr.fileno(), False)
    lines = stderr.peek().decode(errors="replace").strip().splitlines()
    return " ".join(line.strip() for line in lines[-3:] if line)


async def _end(process: subprocess.Popen[bytes]) -> None:
    """Wait for the back end, which exits soon after its socket is closed, and kill it if it does not."""
    try:
        pause = 0.002
        while process.poll() is None and pause < 20:
            await asyncio.sleep(pause)
            pause *= 1.5
    finally:
        process.kill()
        with process:  # closes its pipe, and waits
            pass

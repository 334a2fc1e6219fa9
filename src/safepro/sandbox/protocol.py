"""The interface that a sandbox has under every back end."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

WORKSPACE = "/workspace"
AGENT_FILES = "/agent"  # the files of users' programs
AGENT_PACKAGES = "/opt/programs"  # a virtual environment for each of those that has packages


@dataclass(frozen=True)
class Execution:
    output: str  # stdout and stderr as they came, then the sandbox's notices
    exit_code: int | None  # None if the sandbox stopped the command
    seconds: float  # without those that it waited for a processor
    timed_out: bool


@dataclass(frozen=True)
class Workspace:
    files: dict[str, bytes]  # by a relative path that is safe to create on the host
    uncollected: dict[str, str]  # path -> why it is not among the files


class FileProblem(Exception):
    """A file cannot be read or written. The message is meant for the agent."""


class Process(Protocol):
    """A program that runs in a sandbox, beside the agent's commands."""

    async def send(self, data: bytes) -> bool:
        """Write to its standard input, and return False if that is closed."""

    async def receive(self) -> bytes:
        """Wait for more of its standard output. At the end, that is empty."""

    async def wait(self, timeout: float | None = None) -> Execution:
        """Wait for its end, and stop it at a wall-clock time-out. Cancelling this leaves it running."""

    async def stop(self) -> Execution:
        """Kill it and its children."""


class Sandbox(Protocol):
    """An agent's mistake gives output or a FileProblem. A failure of the sandbox itself raises Outage."""

    async def bash(self, command: str, timeout: float) -> Execution:
        """Run a command in a shell that keeps its state between calls."""

    async def python(self, code: str, timeout: float) -> Execution:
        """Run code in an interpreter that keeps its state and echoes a last expression."""

    async def read_file(self, path: str) -> bytes:
        """Read a regular file. The path is absolute in the sandbox, or relative to the workspace."""

    async def write_file(self, path: str, content: bytes) -> None:
        """Write a regular file, creating its parents."""

    def start(
        self, command: Sequence[str], *, variables: Mapping[str, str] = {}, stdin: bytes | None = None
    ) -> AbstractAsyncContextManager[Process]:
        """Run a program in the workspace until the block ends. Another command's time-out spares it.

        Given `stdin`, it reads that and its stdout joins the `Execution`'s output. Otherwise both stay open.
        """

    def relay(self, socket: Path) -> AbstractAsyncContextManager[int]:
        """Open a port on the sandbox's loopback, whose connections all go to this Unix socket of the host."""

    async def waited_seconds(self) -> float:
        """Return how long its processes have waited for a processor so far, also while a command runs."""

    async def until(self, *, is_busy: bool) -> None:
        """Wait until its processes are next seen to want a processor, or not to. One call waits at a time."""

    async def collect(self) -> Workspace:
        """Stop every process, then take the files that are in the workspace and the scratch folders."""

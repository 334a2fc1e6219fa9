"""The interface that a sandbox has under every back end."""

from dataclasses import dataclass
from typing import Protocol

WORKSPACE = "/workspace"


@dataclass(frozen=True)
class Execution:
    output: str  # stdout and stderr as they came, then the sandbox's notices
    exit_code: int | None  # None if the sandbox stopped the command
    seconds: float
    timed_out: bool


@dataclass(frozen=True)
class Workspace:
    files: dict[str, bytes]  # by a relative path that is safe to create on the host
    uncollected: dict[str, str]  # path -> why it is not among the files


class FileProblem(Exception):
    """A file cannot be read or written. The message is meant for the agent."""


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

    async def collect(self) -> Workspace:
        """Stop every process, then take the files that are in the workspace and the scratch folders."""

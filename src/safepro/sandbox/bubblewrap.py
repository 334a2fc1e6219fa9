"""Starts the supervisor under bubblewrap."""

import asyncio
import io
import json
import os
import shutil
import socket
import subprocess
import weakref
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from safepro.records.errors import Outage, SafeproError
from safepro.records.limits import SandboxLimits
from safepro.sandbox.image import CACHES, PROGRAMS, USER, VARIABLES, Image, prepare_image
from safepro.sandbox.output import BYTES_PER_CHARACTER
from safepro.sandbox.protocol import WORKSPACE, Sandbox
from safepro.sandbox.supervised import PATIENCE_SECONDS, SupervisedSandbox

NOBODY = 65534
SMALL_FOLDER_MB = 32
LONGEST_HEADER = 1 << 20  # that of a full listing of files
SUPERVISOR = (
    f"import sys; sys.path.insert(0, {PROGRAMS!r}); from guest.supervisor import main; main(*sys.argv[1:])"
)
REMEDY = (
    "The sandbox needs bubblewrap 0.8 or newer, and unprivileged user namespaces.\n"
    "- Ubuntu 24.04 and later: `sudo apt install bubblewrap`, and allow it in AppArmor (docs/sandbox.md).\n"
    "- Other systems: `sysctl user.max_user_namespaces` must be above 0.\n"
    "- In a container: it must allow new namespaces and mounts (docs/sandbox.md).\n"
    "SAFEPRO_BWRAP, if set, names the only bubblewrap to try."
)


class StartFailure(Exception):
    """Holds what bubblewrap or the system said."""


@dataclass(frozen=True)
class Launcher:
    program: str
    image: Image


_launchers: dict[str | None, Launcher] = {}  # by SAFEPRO_BWRAP
_searches: weakref.WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = (
    weakref.WeakValueDictionary()
)


@asynccontextmanager
async def open_sandbox(limits: SandboxLimits, kind: str = "auto") -> AsyncIterator[Sandbox]:
    """A fresh sandbox with an empty workspace. The first one builds the pinned environment."""
    launcher = await _working_launcher()
    try:
        async with _started(launcher, limits) as sandbox:
            yield sandbox
    except StartFailure as failure:  # bubblewrap has worked before, so the machine is short of something
        raise Outage(
            f"A sandbox did not start: {failure}. Lower the concurrency, then run the same command again."
        ) from failure


async def _working_launcher() -> Launcher:
    chosen = os.environ.get("SAFEPRO_BWRAP") or None
    async with _searches.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        if chosen not in _launchers:
            _launchers[chosen] = await _search(chosen)
    return _launchers[chosen]


async def _search(chosen: str | None) -> Launcher:
    image = await asyncio.to_thread(prepare_image)
    programs = [chosen] if chosen else [str(image.usr / "bin/bwrap"), shutil.which("bwrap")]
    failures = []
    for program in filter(None, programs):
        launcher = Launcher(shutil.which(program) or program, image)
        try:
            async with _started(launcher, SandboxLimits()) as sandbox:
                trial = await sandbox.bash("true", PATIENCE_SECONDS)
            if trial.exit_code == 0:
                return launcher
            failures.append(f"{program}: its shell did not run: {trial.output}")
        except (StartFailure, Outage) as failure:
            failures.append(f"{program}: {failure}")
    raise SafeproError(
        "\n".join(["No sandbox can start, and agent code never runs without one.", *failures, REMEDY])
    )


@asynccontextmanager
async def _started(launcher: Launcher, limits: SandboxLimits) -> AsyncIterator[Sandbox]:
    as_root = _can_become_nobody()
    try:
        ours, theirs = socket.socketpair()
    except OSError as error:
        raise StartFailure(error.strerror) from error
    with ours:
        with theirs:
            process = _spawn(launcher, limits, theirs, as_root)
        writer = None
        try:
            reader, writer = await asyncio.open_unix_connection(sock=ours, limit=LONGEST_HEADER)
            sandbox = SupervisedSandbox(reader, writer, limits, lambda: _last_words(process))
            try:
                if as_root:
                    await _map_users(reader, writer)
                await sandbox.ready()
            except (OSError, EOFError, ValueError, Outage) as error:
                cause = error if isinstance(error, PermissionError) else "it ended without a message"
                raise StartFailure(_last_words(process) or cause) from error
            yield sandbox
        finally:
            if writer:
                writer.transport.abort()
            await _end(process)


def _spawn(
    launcher: Launcher, limits: SandboxLimits, channel: socket.socket, as_root: bool
) -> subprocess.Popen[bytes]:
    # Not asyncio's subprocesses, which take a thread each on Python 3.11.
    try:
        with channel.dup() as info, channel.dup() as gate:
            identity = _root_options(info.fileno(), gate.fileno()) if as_root else _user_options()
            return subprocess.Popen(
                [launcher.program, *identity, *_arguments(launcher.image, limits)],
                stdin=channel.fileno(),
                stdout=channel.fileno(),
                stderr=subprocess.PIPE,
                pass_fds=[info.fileno(), gate.fileno()] if as_root else [],
                env={},
                start_new_session=True,  # away from the terminal, and its Ctrl-C
            )
    except OSError as error:
        raise StartFailure(error.strerror) from error


def _arguments(image: Image, limits: SandboxLimits) -> list[str]:
    writable = {
        WORKSPACE: limits.disk_mb,
        "/tmp": limits.disk_mb,
        "/dev/shm": min(limits.disk_mb, SMALL_FOLDER_MB),
        CACHES: min(limits.disk_mb, SMALL_FOLDER_MB),
    }
    options = ["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--as-pid-1"]
    options += ["--hostname", "sandbox"]
    options += ["--ro-bind", str(image.root), "/", "--ro-bind", str(image.usr), "/usr"]
    options += ["--proc", "/proc", "--dev", "/dev"]
    for folder, megabytes in writable.items():
        options += ["--size", str(megabytes << 20), "--tmpfs", folder]
    options += ["--remount-ro", "/dev", "--chdir", WORKSPACE]
    for font_list in image.font_lists:
        options += ["--symlink", font_list, f"{CACHES}/{Path(font_list).name}"]
    for name, value in VARIABLES.items():
        options += ["--setenv", name, value]
    settings = [USER, limits.memory_mb << 20, limits.processes, limits.output_chars * BYTES_PER_CHARACTER]
    return [*options, "/usr/bin/python", "-I", "-S", "-c", SUPERVISOR, *map(str, settings), *writable]


def _user_options() -> list[str]:
    return ["--uid", str(USER), "--gid", str(USER), "--disable-userns", "--cap-drop", "ALL"]


def _root_options(info: int, gate: int) -> list[str]:
    """Mount as root, who can reach the image, and leave the supervisor what it needs to become nobody."""
    options = ["--info-fd", str(info), "--userns-block-fd", str(gate), "--cap-drop", "ALL"]
    for capability in ("CAP_SETUID", "CAP_SETGID", "CAP_CHOWN", "CAP_SYS_RESOURCE"):
        options += ["--cap-add", capability]
    return options


def _can_become_nobody() -> bool:
    """True for root, except in a container that maps one ordinary user to root and has no other users."""
    if os.geteuid() != 0:
        return False
    ranges = [line.split() for line in Path("/proc/self/uid_map").read_text().splitlines()]
    return any(int(first) <= NOBODY < int(first) + int(count) for first, _, count in ranges)


async def _map_users(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    async with asyncio.timeout(PATIENCE_SECONDS):
        pid = json.loads(await reader.readuntil(b"}\n"))["child-pid"]
    for table in ("uid_map", "gid_map"):
        Path(f"/proc/{pid}/{table}").write_text(f"0 0 1\n{USER} {NOBODY} 1\n")
    writer.write(b"\n")


def _last_words(process: subprocess.Popen[bytes]) -> str:
    """The last line that bubblewrap or the supervisor wrote to stderr, which the agent cannot reach."""
    stderr = cast(io.BufferedReader, process.stderr)
    if stderr.closed:
        return ""
    os.set_blocking(stderr.fileno(), False)
    return stderr.peek().decode(errors="replace").strip().rpartition("\n")[2]


async def _end(process: subprocess.Popen[bytes]) -> None:
    """With its channel closed the supervisor exits, and bubblewrap follows when no process is left."""
    try:
        pause = 0.002
        while process.poll() is None and pause < 5:
            await asyncio.sleep(pause)
            pause *= 1.5
    finally:
        process.kill()
        with process:  # closes its pipe, and waits
            pass

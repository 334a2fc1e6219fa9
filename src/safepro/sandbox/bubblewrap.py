"""Starts the supervisor under bubblewrap."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from safepro.config.limits import SandboxLimits
from safepro.sandbox.environment import SandboxEnvironment
from safepro.sandbox.guest import NOBODY
from safepro.sandbox.image import ENVIRONMENT, USER, Image
from safepro.sandbox.launch import Launcher, run_on, supervisor_command, writable_folders
from safepro.sandbox.protocol import WORKSPACE
from safepro.sandbox.roots import image_of
from safepro.sandbox.supervised import GRACE_SECONDS

REMEDY = (
    "bubblewrap needs Linux, version 0.8 or newer, and unprivileged user namespaces. On Ubuntu 24.04 and "
    "later, `sudo apt install bubblewrap` and allow it in AppArmor. Elsewhere, `sysctl "
    "user.max_user_namespaces` must be above 0, and a container must allow new namespaces and mounts."
)


@dataclass(frozen=True)
class Bubblewrap(Launcher):
    image: Image

    def spawn(self, limits: SandboxLimits, channel: socket.socket) -> subprocess.Popen[bytes]:
        arguments, group = _arguments(self.image, self.mounts, limits), _group_leader().pid
        if not _can_become_nobody():
            return run_on(channel, [self.program, *_user_options(), *arguments], {}, group=group)
        with channel.dup() as info, channel.dup() as gate:
            descriptors = info.fileno(), gate.fileno()
            command = [self.program, *_root_options(*descriptors), *arguments]
            return run_on(channel, command, {}, *descriptors, group=group)

    async def admit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if not _can_become_nobody():
            return
        async with asyncio.timeout(GRACE_SECONDS):
            pid = json.loads(await reader.readuntil(b"}\n"))["child-pid"]
        for table in ("uid_map", "gid_map"):
            Path(f"/proc/{pid}/{table}").write_text(f"0 0 1\n{USER} {NOBODY} 1\n")
        writer.write(b"\n")


def launchers(chosen: str | None, environment: SandboxEnvironment) -> Iterator[Launcher]:
    image = image_of(environment)
    programs = [chosen] if chosen else [str(ENVIRONMENT.ensure() / "bin/bwrap"), shutil.which("bwrap")]
    for program in filter(None, programs):
        yield Bubblewrap(shutil.which(program) or program, image)


@cache
def _group_leader() -> subprocess.Popen[bytes]:
    """Start a process that kills its whole process group when we end, however we end.

    Every bubblewrap starts in this group, because `--die-with-parent` does not cover a sandbox that is still
    being set up. `--new-session` takes the sandbox out of the group before any of our code runs in it.
    """
    command = ["/bin/sh", "-c", "read line; kill -s KILL 0"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, env={}, cwd="/", process_group=0)


def _arguments(image: Image, mounts: Mapping[str, str], limits: SandboxLimits) -> list[str]:
    options = ["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--as-pid-1"]
    options += ["--hostname", "sandbox"]
    options += ["--ro-bind", str(image.root), "/", "--ro-bind", str(image.usr), "/usr"]
    for target, source in mounts.items():
        options += ["--ro-bind", source, target]
    options += ["--proc", "/proc", "--dev", "/dev"]
    for folder, size in writable_folders(limits).items():
        options += ["--size", str(size), "--tmpfs", folder]
    options += ["--remount-ro", "/dev", "--chdir", WORKSPACE]
    for name, value in image.variables.items():
        options += ["--setenv", name, value]
    return [*options, *supervisor_command("bubblewrap", limits)]


def _user_options() -> list[str]:
    return ["--uid", str(USER), "--gid", str(USER), "--disable-userns", "--cap-drop", "ALL"]


def _root_options(info: int, gate: int) -> list[str]:
    """Mount as root, who can read the image, and let the supervisor keep what it needs to become `nobody`."""
    options = ["--info-fd", str(info), "--userns-block-fd", str(gate), "--cap-drop", "ALL"]
    for capability in ("CAP_SETUID", "CAP_SETGID", "CAP_CHOWN", "CAP_SYS_RESOURCE"):
        options += ["--cap-add", capability]
    return options


def _can_become_nobody() -> bool:
    """Return True for root, except in a rootless container that has no other user to switch to."""
    return os.geteuid() == 0 and _nobody_exists()


@cache
def _nobody_exists() -> bool:
    ranges = [line.split() for line in Path("/proc/self/uid_map").read_text().splitlines()]
    return any(int(first) <= NOBODY < int(first) + int(count) for first, _, count in ranges)

"""Starts the supervisor under Podman or Docker. No host folder is mounted, so the engine may be in a VM."""

import os
import shutil
import socket
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

from safepro.config.limits import SandboxLimits
from safepro.sandbox import archive
from safepro.sandbox.environment import SandboxEnvironment
from safepro.sandbox.guest import SPARE_PROCESSES
from safepro.sandbox.image import VARIABLES
from safepro.sandbox.launch import (
    Launcher,
    StartFailure,
    run_on,
    supervisor_command,
    with_only,
    writable_folders,
)
from safepro.sandbox.roots import image_of
from safepro.sandbox.supervised import GRACE_SECONDS
from safepro.store.leases import locked
from safepro.utils.console import say
from safepro.utils.locations import writable_home

REMEDY = (
    "{name} must be installed, and `{kind} info` must work for this user. On macOS, start its virtual "
    "machine first."
)
OWN_OPTIONS = {
    "podman": ["--read-only-tmpfs=false", "--no-hosts", "--systemd=false"],
    "docker": [],
}
UNPACK = (
    "import sys, tarfile; tarfile.open(fileobj=sys.stdin.buffer, mode='r|').extractall(sys.argv[1], "
    "numeric_owner=True, **({'filter': 'fully_trusted'} if hasattr(tarfile, 'data_filter') else {}))"
)


@dataclass(frozen=True)
class Engine(Launcher):
    kind: str
    image: str
    variables: Mapping[str, str]

    def mounting(self, folders: Mapping[str, Path]) -> Self:
        volumes = {at: _volume(self.program, self.image, folder, at) for at, folder in folders.items()}
        return replace(self, mounts=volumes)

    def spawn(self, limits: SandboxLimits, channel: socket.socket) -> subprocess.Popen[bytes]:
        options = ["--rm", "--interactive", "--pull=never", "--log-driver=none", "--init=false"]
        options += ["--network=none", "--hostname=sandbox", "--read-only", *OWN_OPTIONS[self.kind]]
        options += [f"--pids-limit={limits.processes + SPARE_PROCESSES}", "--security-opt=no-new-privileges"]
        options += archive.ulimit_options()
        # The supervisor drops these capabilities after it has made the agent the owner of the folders.
        options += ["--cap-drop=ALL", "--cap-add=CHOWN", "--cap-add=SETUID", "--cap-add=SETGID"]
        for folder, size in writable_folders(limits).items():
            options += ["--tmpfs", f"{folder}:rw,exec,nosuid,nodev,mode=755,size={size}"]
        options += [f"--volume={volume}:{target}:ro" for target, volume in self.mounts.items()]
        supervisor = [*with_only(self.variables), *supervisor_command("engine", limits)]
        # The client needs the user's variables to find its engine. None of them reaches the supervisor.
        return run_on(channel, [self.program, "run", *options, self.image, *supervisor], dict(os.environ))


def launchers(kind: str, chosen: str | None, environment: SandboxEnvironment) -> Iterator[Launcher]:
    program = shutil.which(chosen or kind)
    if not program:
        raise StartFailure(f"{chosen or kind} was not found")
    _ask(program, "info")
    files = None if environment.is_basic else image_of(environment)
    image = f"localhost/safepro-sandbox:{archive.version(files)}"
    with locked(writable_home() / f"{kind}.lock"):
        if not _ask(program, "images", "--quiet", image):
            say(f"Building the image {image}, once, for {kind}")
            archive.import_image(program, image, files)
    yield Engine(program, kind, image, files.variables if files else VARIABLES)


@cache
def _volume(program: str, image: str, folder: Path, target: str) -> str:
    """Copy the folder into a volume, once. A second, empty volume marks the copy as complete."""
    name = f"safepro-{folder.name}"
    marker = f"{name}-ready"
    with locked(writable_home() / "volumes.lock"):
        volumes = _ask(program, "volume", "ls", "--quiet").split()
        if name in volumes and marker in volumes:
            return name
        for leftover in {name, marker}.intersection(volumes):
            _ask(program, "volume", "rm", leftover)
        options = ["--rm", "--interactive", "--pull=never", "--network=none", *archive.ulimit_options()]
        options += [f"--volume={name}:{target}", image, "/usr/bin/python", "-I", "-c", UNPACK, target]
        with tempfile.TemporaryFile() as files:
            with tarfile.open(fileobj=files, mode="w") as tar:
                tar.add(folder, ".", filter=lambda member: member.replace(uid=0, gid=0, deep=False))
            files.seek(0)
            done = subprocess.run([program, "run", *options], stdin=files, capture_output=True)
        if done.returncode:
            raise StartFailure(f"{folder} could not be copied: {done.stderr.decode(errors='replace')[-500:]}")
        _ask(program, "volume", "create", marker)
    return name


def _ask(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=GRACE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise StartFailure(error) from error
    if done.returncode:
        raise StartFailure(done.stderr.strip()[-500:] or f"`{' '.join(command)}` failed without a message")
    return done.stdout.strip()

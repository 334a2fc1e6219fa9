"""Starts the supervisor under Podman or Docker. No host folder is mounted, so the engine may be in a VM."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Engine(Launcher):
    kind: str
    image: str
    variables: Mapping[str, str]

    def spawn(self, limits: SandboxLimits, channel: socket.socket) -> subprocess.Popen[bytes]:
        options = ["--rm", "--interactive", "--pull=never", "--log-driver=none", "--init=false"]
        options += ["--network=none", "--hostname=sandbox", "--read-only", *OWN_OPTIONS[self.kind]]
        options += [f"--pids-limit={limits.processes + SPARE_PROCESSES}", "--security-opt=no-new-privileges"]
        options += archive.ulimit_options()
        # The supervisor drops these capabilities after it has made the agent the owner of the folders.
        options += ["--cap-drop=ALL", "--cap-add=CHOWN", "--cap-add=SETUID", "--cap-add=SETGID"]
        for folder, size in writable_folders(limits).items():
            options += ["--tmpfs", f"{folder}:rw,exec,nosuid,nodev,mode=755,size={size}"]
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


def _ask(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=GRACE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise StartFailure(error) from error
    if done.returncode:
        raise StartFailure(done.stderr.strip()[-500:] or f"`{' '.join(command)}` failed without a message")
    return done.stdout.strip()

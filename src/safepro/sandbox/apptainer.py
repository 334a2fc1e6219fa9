"""Starts the supervisor under Apptainer. It uses the same folders as bubblewrap, and needs no image file."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from safepro.config.limits import SandboxLimits
from safepro.sandbox.environment import SandboxEnvironment
from safepro.sandbox.image import Image
from safepro.sandbox.launch import Launcher, run_on, supervisor_command, with_only
from safepro.sandbox.roots import image_of
from safepro.store.environments import Environment

PINNED = Environment("apptainer")
REMEDY = (
    "Apptainer needs Linux, and must be allowed to make user and network namespaces. If the cluster has "
    "its own, put it on PATH, for example with `module load apptainer`."
)


@dataclass(frozen=True)
class Apptainer(Launcher):
    image: Image

    def spawn(self, limits: SandboxLimits, channel: socket.socket) -> subprocess.Popen[bytes]:
        options = ["--containall", "--no-init", "--net", "--network", "none", "--hostname", "sandbox"]
        options += ["--no-mount", "home,cwd,tmp,sys,hostfs,bind-paths", "--pwd", "/"]
        # Apptainer copies in the host's user and name servers, so our /etc is mounted over them.
        for target, source in {
            "/usr": self.image.usr,
            "/etc": self.image.root / "etc",
            **self.mounts,
        }.items():
            options += ["--mount", f'type=bind,"source={source}",destination={target},ro']
        options += ["--bind", "/dev/full"]
        if os.geteuid() == 0:  # keep only the capabilities that the supervisor needs to become `nobody`
            options += ["--no-privs", "--add-caps", "CAP_SETUID,CAP_SETGID"]
        supervisor = [*with_only(self.image.variables), *supervisor_command("apptainer", limits)]
        command = [self.program, "--silent", "--nocolor", "exec", *options, str(self.image.root), *supervisor]
        # Only PATH is passed on, because a site's APPTAINER_BIND would mount host folders in the sandbox.
        path = os.pathsep.join([str(Path(self.program).parent), os.defpath])
        return run_on(channel, command, {"PATH": path})


def launchers(chosen: str | None, environment: SandboxEnvironment) -> Iterator[Launcher]:
    """Yield the system's Apptainer first, because it may be the only one allowed to create namespaces."""
    image = image_of(environment)
    if program := chosen or shutil.which("apptainer"):
        yield Apptainer(shutil.which(program) or program, image)
    if not chosen:
        yield Apptainer(str(PINNED.ensure() / "bin/apptainer"), image)

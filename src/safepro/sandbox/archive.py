"""Builds the image for Podman and Docker. Run as a module, it writes the image to stdout as a tar stream."""

import os
import resource
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import IO

from safepro.sandbox.image import ENVIRONMENT, RECIPE, Image, can_build_on_host, prepare_image
from safepro.sandbox.inventory import installed_packages
from safepro.sandbox.launch import StartFailure
from safepro.utils.base import digest
from safepro.utils.locations import ENVS

PLATFORM = "--platform=linux/amd64"  # the environment is pinned for this platform
HIGHEST_RLIMIT = 32_768
BUILDER = "python:3.12-slim-bookworm"
# This script runs in the builder container, and reads our package and lock files from stdin.
BUILD = """
import os, subprocess, sys, tarfile, venv
tarfile.open(fileobj=sys.stdin.buffer, mode="r|").extractall("/build", filter="data")
venv.create("/build/venv", with_pip=True, symlinks=True)
python = "/build/venv/bin/python"
pinned = ["-c", "/build/envs/locks/workflow.pip.txt", "psutil", "py-rattler", "pydantic", "pyyaml", "uv"]
subprocess.run([python, "-m", "pip", "install", "--quiet", *pinned], stdout=sys.stderr, check=True)
os.environ.update(PYTHONPATH="/build/src", SAFEPRO_HOME="/build/home")
os.execv(python, [python, "-m", "safepro.sandbox.archive"])
"""


def version(image: Image | None = None) -> str:
    """Return a hash of everything that goes into the image. With no `image`, it is that of `basic`."""
    # A root that is built again may have newer packages, and the manifest records those of the folder.
    content = [image.root.name, installed_packages(image.root)] if image else ENVIRONMENT.lock_digest
    return digest([content, *(file.read_text() for file in [*RECIPE, Path(__file__)])])[:12]


def import_image(engine: str, name: str, image: Image | None) -> None:
    """Build the image into a file and import it. From a pipe, an engine would accept a truncated image."""
    with tempfile.TemporaryFile() as files:
        if image or can_build_on_host():
            write_files(files, image)
        else:
            build_in_container(engine, ulimit_options(), files)
        _run([engine, "import", "-", name], files, subprocess.DEVNULL)


def write_files(stream: IO[bytes], image: Image | None = None) -> None:
    image = image or prepare_image()
    with tarfile.open(fileobj=stream, mode="w|", bufsize=1 << 20, format=tarfile.GNU_FORMAT) as tar:
        for folder in sorted(image.root.iterdir()):
            tar.add(image.usr if folder.name == "usr" else folder, folder.name, filter=owned_by_root)


def build_in_container(engine: str, run_options: list[str], stream: IO[bytes]) -> None:
    """Build the image inside a container, for a host such as macOS that cannot run Linux programs."""
    builder = os.environ.get("SAFEPRO_BUILDER_IMAGE") or BUILDER
    with tempfile.TemporaryFile() as sources:
        with tarfile.open(fileobj=sources, mode="w") as tar:
            tar.add(Path(__file__).parents[1], "src/safepro")
            tar.add(ENVS / "locks", "envs/locks")
        options = ["--rm", "--interactive", "--log-driver=none", "--network=host", PLATFORM, *run_options]
        _run([engine, "run", *options, builder, "python", "-c", BUILD], sources, stream)


def ulimit_options() -> list[str]:
    """Return explicit ulimits, because an engine's defaults of about a million may exceed the host's."""
    options = []
    for name, limit in {"nofile": resource.RLIMIT_NOFILE, "nproc": resource.RLIMIT_NPROC}.items():
        ours = resource.getrlimit(limit)[1]
        binds = sys.platform == "linux" and ours != resource.RLIM_INFINITY  # a virtual machine has its own
        options.append(f"--ulimit={name}={min(ours, HIGHEST_RLIMIT) if binds else HIGHEST_RLIMIT}")
    return options


def _run(command: list[str], source: IO[bytes], sink: IO[bytes] | int) -> None:
    source.seek(0)
    done = subprocess.run(command, stdin=source, stdout=sink, stderr=subprocess.PIPE)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-1000:]
        raise StartFailure(f"its image could not be built: {said}")


def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    return member


if __name__ == "__main__":
    write_files(sys.stdout.buffer)

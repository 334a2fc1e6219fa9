"""Turns a definition or an image into the files of a root, with whichever tool the machine has."""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from safepro.sandbox.archive import PLATFORM, owned_by_root, ulimit_options
from safepro.sandbox.environment import DEBIAN, OFFICE_LOCK, PYTHON, SandboxEnvironment
from safepro.sandbox.image import can_build_on_host
from safepro.store.environments import Environment
from safepro.utils.console import say
from safepro.utils.errors import Outage, SafeproError
from safepro.utils.locations import ENVS, cache_variable

WHEELS_FOR_DEBIAN = [
    f"--python-version={PYTHON}",
    "--python-platform=x86_64-manylinux_2_36",
    "--only-binary=:all:",
]
ALWAYS_INSTALLED = ["python3"]
FINISH, PIP_MAIN = RECIPE = ENVS / "office/finish.sh", ENVS / "office/pip_main.py"
DPKG_OPTIONS = [
    "force-unsafe-io",
    *(f"path-exclude=/usr/share/{name}/*" for name in ("doc", "locale", "man")),
]
CHOICE_VARIABLE, BASE_VARIABLE = "SAFEPRO_BUILD_WITH", "SAFEPRO_DEBIAN_IMAGE"
TOOLS = ("mmdebstrap", "podman", "docker", "apptainer")
REMEDY = (
    "Install one of these, and check that it can reach Debian's packages: mmdebstrap (`sudo apt install "
    "mmdebstrap uidmap debian-archive-keyring`), Podman, Docker, or on a cluster `module load apptainer`. "
    "Or build it on another machine and copy SAFEPRO_HOME, or set `environment: basic`, which needs none of "
    "them. See docs/environments.md."
)
SIF_REMEDY = (
    "Check the file, and install Apptainer. As root in a container it lacks a capability to unpack, so run "
    "`unshare -r apptainer build --sandbox root FILE` there, and set `environment: root`."
)
ROOT_TAR, ADDED_TAR = "root.tar", "added.tar"


class BuildFailure(Exception):
    """One tool did not do the job. The message is what it said."""


def build_definition(environment: SandboxEnvironment, scratch: Path) -> Path:
    packages = [*ALWAYS_INSTALLED, *(name for one in environment.definitions for name in one.apt)]

    def build(tool: str, program: str) -> None:
        if not (scratch / ADDED_TAR).exists():  # only now, so that a machine with no tool downloads nothing
            _write_added_files(environment, scratch)
        builder = {"mmdebstrap": _mmdebstrap, "apptainer": _in_apptainer}.get(tool, _in_engine)
        builder(program, packages, scratch)

    _with_first_tool(TOOLS, build, f"The environment '{environment.name}' cannot be built.", REMEDY)
    return _result(scratch)


def flatten_image(image: Path, scratch: Path) -> Path:
    """Return a root folder or a root's tar file, made from a SIF file or from what `docker save` wrote."""
    names: set[str] = set()
    if is_tar := tarfile.is_tarfile(image):
        with tarfile.open(image) as tar:
            names = {os.path.normpath(name) for name in tar.getnames()}
        if "usr/bin" in names:
            return image
    elif b"SIF_MAGIC" not in _head(image):
        raise SafeproError(
            f"environment: {image} is not a definition (.yaml), a tar file of a root or an image, or a SIF "
            "file. For a Dockerfile, build it and name the file that `docker save -o image.tar NAME` writes."
        )
    transport = ("docker-archive:" if "manifest.json" in names else "oci-archive:") if is_tar else ""

    def flatten(tool: str, program: str) -> None:
        if tool == "apptainer":
            _apptainer_sandbox(program, f"{transport}{image}", scratch)
            return
        name = _run([program, "load", "--quiet", "--input", str(image)]).split()[-1]
        container = _run([program, "create", "--pull=never", name, "true"]).split()[-1]
        try:
            _run([program, "export", "--output", str(scratch / ROOT_TAR), container])
        finally:
            _run([program, "rm", "--volumes", container])

    remedy = "Check the file, and install Apptainer, Podman or Docker." if is_tar else SIF_REMEDY
    _with_first_tool(TOOLS[1:] if is_tar else TOOLS[3:], flatten, f"{image} cannot be unpacked.", remedy)
    return _result(scratch)


def _result(scratch: Path) -> Path:
    """Apptainer leaves a folder, and the other tools a tar file."""
    return scratch / ROOT_TAR if (scratch / ROOT_TAR).exists() else scratch / "sandbox"


def _head(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(64)


def _with_first_tool(
    tools: Sequence[str], job: Callable[[str, str], None], heading: str, remedy: str
) -> None:
    chosen = os.environ.get(CHOICE_VARIABLE)
    if chosen and chosen not in TOOLS:
        raise SafeproError(f"{CHOICE_VARIABLE} is '{chosen}'. Set it to one of {', '.join(TOOLS)}.")
    report = [heading]
    for tool in [chosen] if chosen and chosen in tools else tools:
        try:
            program = _find(tool)
            say(f"Running {tool}, which takes a few minutes")
            return job(tool, program)
        except BuildFailure as failure:
            report.append(f"- {tool}: {failure}")
    raise SafeproError("\n".join([*report, remedy]))


def _find(tool: str) -> str:
    chosen = os.environ.get(f"SAFEPRO_{tool.upper()}")
    program = shutil.which(chosen or tool)
    if tool == "apptainer" and not (program or chosen) and can_build_on_host():
        try:
            program = str(Environment("apptainer").ensure() / "bin/apptainer")
        except Outage as outage:
            raise BuildFailure(outage) from outage
    if not program:
        raise BuildFailure(f"{chosen or 'it'} was not found")
    if tool in ("podman", "docker"):
        _run([program, "info"])
    return program


def _write_added_files(environment: SandboxEnvironment, scratch: Path) -> None:
    """Wheels are fetched from outside the root, so the user's own index, proxy and certificates apply."""
    import uv

    site = scratch / "added" / f"usr/local/lib/python{PYTHON}/dist-packages"
    pinned = OFFICE_LOCK.read_text().split() if environment.office else ["pip"]
    (scratch / "requirements.txt").write_text(
        "\n".join([*pinned, *(environment.own.pip if environment.own else ())])
    )
    command = [uv.find_uv_bin(), "pip", "install", "--quiet", "--no-config", *WHEELS_FOR_DEBIAN]
    command += ["--python", sys.executable, "--target", str(site), "-r", str(scratch / "requirements.txt")]
    try:
        _run(command, variables=cache_variable("uv"))
    except BuildFailure as failure:
        raise SafeproError(
            f"Could not get the Python packages of the environment '{environment.name}': {failure}\n"
            f"Check the network, and that each has a wheel for Python {PYTHON} on x86-64 Linux."
        ) from failure
    programs = {
        f"usr/local/bin/{script.name}": _for_debian_python(script.read_bytes())
        for script in (site / "bin").iterdir()
        if script.is_file()
    }
    shutil.rmtree(site / "bin")
    pip = b'#!/bin/sh\nexec /usr/bin/python3 -P -m pip "$@"\n'
    programs |= {name: pip for name in programs if name.startswith("usr/local/bin/pip3")}
    programs |= {"usr/local/bin/pip": pip, FINISH.name: FINISH.read_bytes()}
    inside = site.relative_to(scratch / "added")
    programs[f"{inside}/pip/__main__.py"] = PIP_MAIN.read_bytes()
    (site / "pip/__main__.py").unlink()
    with tarfile.open(scratch / ADDED_TAR, "w", format=tarfile.GNU_FORMAT) as tar:
        tar.add(site, inside, filter=owned_by_root)
        for name, content in programs.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755
            tar.addfile(member, io.BytesIO(content))
    shutil.rmtree(scratch / "added")


def _for_debian_python(script: bytes) -> bytes:
    """uv names the host's Python in a script: in its first line, or through sh if the path is awkward."""
    return re.sub(rb"\A#!(/bin/sh\n'''exec'.*\n' '''|.*python.*)\n", b"#!/usr/bin/python3\n", script)


def _mmdebstrap(program: str, packages: list[str], scratch: Path) -> None:
    command = [program, "--variant=minbase", "--architectures=amd64", f"--include={','.join(packages)}"]
    command += [f"--dpkgopt={option}" for option in DPKG_OPTIONS]
    command += [f"--customize-hook=tar-in {ADDED_TAR} /", f'--customize-hook=chroot "$1" /{FINISH.name}']
    _run([*command, DEBIAN, "-"], cwd=scratch, sink=scratch / ROOT_TAR)


def _installation(packages: list[str]) -> list[str]:
    """The command that does in Debian's own image what mmdebstrap does. It reads our files from stdin."""
    options = [f"--option=Dpkg::Options::=--{option}" for option in DPKG_OPTIONS]
    install = shlex.join(["install", "--yes", "--no-install-recommends", *options, *packages])
    # As an ordinary user under Apptainer, apt has no second user to switch to.
    apt = "DEBIAN_FRONTEND=noninteractive apt-get --quiet --option=APT::Sandbox::User=root"
    steps = ["tar -xC /", f"{apt} update", f"{apt} {install}", f"/{FINISH.name}"]
    return ["sh", "-c", f"({' && '.join(steps)}) >&2"]


def _base_image() -> str:
    return os.environ.get(BASE_VARIABLE) or f"debian:{DEBIAN}-slim"


def _in_engine(program: str, packages: list[str], scratch: Path) -> None:
    name = f"safepro-build-{uuid.uuid4().hex[:12]}"
    options = ["--name", name, "--interactive", "--log-driver=none", "--network=host", PLATFORM]
    try:
        command = [program, "run", *options, *ulimit_options(), _base_image(), *_installation(packages)]
        _run(command, source=scratch / ADDED_TAR)
        _run([program, "export", name], sink=scratch / ROOT_TAR)
    finally:
        subprocess.run([program, "rm", "--force", name], capture_output=True)


def _in_apptainer(program: str, packages: list[str], scratch: Path) -> None:
    base = _base_image()
    _apptainer_sandbox(program, base if Path(base).exists() else f"docker://{base}", scratch)
    options = ["--writable", "--cleanenv", "--no-mount", "home,cwd,tmp,hostfs,bind-paths"]
    # Root keeps only the capabilities that dpkg needs. Apptainer would ask for all, which a container lacks.
    as_root = ["--no-privs", "--add-caps", "CHOWN,DAC_OVERRIDE,FOWNER,FSETID,SETFCAP,SETGID,SETUID"]
    options += ["--fakeroot"] if os.geteuid() else as_root
    inside = [program, "--silent", "--nocolor", "exec", *options, "--pwd", "/", str(scratch / "sandbox")]
    variables = _apptainer_variables(program, scratch)
    _run([*inside, *_installation(packages)], source=scratch / ADDED_TAR, variables=variables)


def _apptainer_sandbox(program: str, source: str, scratch: Path) -> None:
    (scratch / ROOT_TAR).unlink(missing_ok=True)  # left by a tool that failed
    command = [program, "--silent", "--nocolor", "build", "--fix-perms", "--sandbox"]
    _run([*command, str(scratch / "sandbox"), source], variables=_apptainer_variables(program, scratch))


def _apptainer_variables(program: str, scratch: Path) -> dict[str, str]:
    path = os.pathsep.join([str(Path(program).parent), os.environ.get("PATH", os.defpath)])
    # A site's own mounts would put the host's folders where the packages are installed.
    mounts = [
        f"{tool}_{name}" for tool in ("APPTAINER", "SINGULARITY") for name in ("BIND", "BINDPATH", "MOUNT")
    ]
    return {"PATH": path, "APPTAINER_TMPDIR": str(scratch)} | dict.fromkeys(mounts, "")


def _run(
    command: list[str],
    *,
    source: Path | None = None,
    sink: Path | None = None,
    cwd: Path | None = None,
    variables: dict[str, str] | None = None,
) -> str:
    with ExitStack() as files:
        try:
            done = subprocess.run(
                command,
                stdin=files.enter_context(source.open("rb")) if source else subprocess.DEVNULL,
                stdout=files.enter_context(sink.open("wb")) if sink else subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=cwd,
                env=os.environ | (variables or {}),
                text=True,
                errors="replace",
            )
        except OSError as error:
            raise BuildFailure(error) from error
    if done.returncode:
        lines = done.stderr.strip().splitlines()
        errors = [line for line in lines if line.startswith("E: ")]  # apt and mmdebstrap go on after these
        raise BuildFailure("\n  ".join(errors[:3] or lines[-6:])[-1000:] or "it failed without a message")
    return done.stdout or ""

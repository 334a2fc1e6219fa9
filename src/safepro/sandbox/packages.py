"""Pins and installs a program's Python packages with uv, on the host.

A package that comes without a wheel is built here, so its build code runs outside the sandbox, as under pip.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from safepro.sandbox.environment import SandboxEnvironment
from safepro.sandbox.image import ENVIRONMENT, can_build_on_host
from safepro.sandbox.inventory import find_program, inside, python_version
from safepro.sandbox.protocol import AGENT_PACKAGES
from safepro.sandbox.roots import compile_bytecode, image_of, python_on_host
from safepro.store.cache import Cache
from safepro.utils.base import digest
from safepro.utils.console import say
from safepro.utils.errors import NotCached, SafeproError
from safepro.utils.locations import cache_variable, writable_home
from safepro.utils.text import read_text

PYTHON = "3.12"  # that of `basic`. Pins are made for it, so that a key needs no environment.
PINS = "pins"  # the kind of cache entry
_PLATFORM = ["--python-platform", "x86_64-manylinux_2_28"]
_TARGET = ["--python-version", PYTHON, *_PLATFORM]
_INCLUDE = re.compile(r"(?:-[rc]|--requirement|--constraint)[\s=]*(\S+)")
_OPTION = re.compile(r"(-[if]|--(extra-)?index-url|--find-links)[\s=]+\S+|--no-index|--(only|no)-binary.*")
_FIND_LINKS = re.compile(r"(-f|--find-links)[\s=]+(?!\w+://)(\S+)")
# A path is not pinned by its name, and a password would end up in the cache.
_UNPINNABLE = re.compile(r"^-e |^[./]|@ (file:|[./])|://(?!git@)[^/]*@")


@dataclass(frozen=True)
class SandboxPython:
    version: str = PYTHON
    path: str = "/usr/bin/python"  # in the sandbox
    on_host: tuple[str, ...] = ()  # the command that runs it on this machine, if there is one
    builds_with: str = sys.executable  # for a package that has no wheel


def python_of(environment: SandboxEnvironment) -> SandboxPython:
    if environment.is_basic:
        if not can_build_on_host():
            return SandboxPython()
        python = str(ENVIRONMENT.ensure() / "bin/python")
        return SandboxPython(on_host=(python,), builds_with=python)
    root = image_of(environment).root
    if not (version := python_version(root)):
        raise SafeproError(
            f"Cannot tell which Python the environment '{environment.name}' has, so no `requirements` can be "
            "installed for it. Make its python3 a link to python3.N, or install the packages in it."
        )
    program = inside(root, find_program(root, "python3") or "")
    on_host = python_on_host(root)
    return SandboxPython(".".join(map(str, version)), f"/{program.relative_to(root)}", on_host)


def pin(name: str, requirements: Path, cache: Cache, offline: bool) -> tuple[str, ...]:
    """The first resolution is kept, so a package's new release changes no episode's key."""
    asked = [line for _, line in _lines(requirements) if not _OPTION.fullmatch(line)]
    key = digest(asked, _TARGET)
    if (entry := cache.get(PINS, key)) is None:
        if offline:
            raise NotCached(f"the pinned packages of '{name}'")
        say(f"Pinning the packages of '{name}', once")
        options = ["--no-header", "--no-annotate", "--python", sys.executable, *_TARGET]
        failure = f"Could not pin the packages of '{name}' from {requirements}"
        pins = _uv(["compile", *options, requirements.name], failure, cwd=requirements.parent).splitlines()
        if loose := next(filter(_UNPINNABLE.search, pins), None):
            raise SafeproError(
                f"{requirements} asks for a local package, or has a password in an address: "
                f"{re.sub(r'//[^/]*@', '//', loose)}. Put your own code under `files`, and a password in "
                "~/.netrc."
            )
        entry = cache.put(PINS, key, {"packages": pins})
    return tuple(entry["packages"])


def install(
    name: str, pins: Sequence[str], requirements: Path | None, venv: Path, python: SandboxPython
) -> None:
    """Make a virtual environment that works once it is mounted, with the sandbox's packages behind it."""
    mounted, site = f"{AGENT_PACKAGES}/{venv.name}", venv / f"lib/python{python.version}/site-packages"
    listed = "\n".join([*(_options(requirements) if requirements else ()), *pins])
    options = ["--link-mode=copy", "--python", python.builds_with, "--python-version", python.version]
    options += ["--no-deps"] * (python.version == PYTHON)  # on another, a package may need a backport
    failure = f"Could not install the packages of '{name}' for Python {python.version}"
    _uv(["install", *options, *_PLATFORM, "--target", str(site), "-r", "-"], failure, stdin=listed)
    settings = f"home = {PurePosixPath(python.path).parent}\ninclude-system-site-packages = true\n"
    (venv / "pyvenv.cfg").write_text(settings)
    (site / "bin").mkdir(exist_ok=True)
    shutil.move(site / "bin", venv / "bin")
    for script in filter(Path.is_file, (venv / "bin").iterdir()):
        _point_at(script, python.builds_with, f"{mounted}/bin/python")
    for link in ("python", "python3", f"python{python.version}"):
        (venv / "bin" / link).symlink_to(python.path)
    compile_bytecode(python.on_host, site, venv, mounted)


def files_of(requirements: Path) -> list[Path]:
    """The requirements file, and those that it includes."""
    return list(dict.fromkeys(file for file, _ in _lines(requirements)))


def _point_at(script: Path, built_with: str, python: str) -> None:
    """uv names the host's interpreter in the first line of a script, or in the second if its path is long."""
    with script.open("rb") as file:
        if file.read(2) != b"#!":
            return
    lines = script.read_bytes().splitlines(keepends=True)
    is_wrapped = lines[1:2] and lines[1].startswith(b"'''exec'")
    if is_wrapped or bytes(Path(built_with).parent) in lines[0]:
        script.write_bytes(b"".join([f"#!{python}\n".encode(), *lines[3 if is_wrapped else 1 :]]))


def _lines(requirements: Path, within: tuple[Path, ...] = ()) -> Iterator[tuple[Path, str]]:
    """Each line that says something, with those of the files that it includes."""
    if requirements.resolve() in within:
        return
    for written in read_text(requirements).splitlines():
        if line := re.sub(r"(^|\s)#.*", "", written).strip():
            yield requirements, line
        if (included := _INCLUDE.fullmatch(line)) and "://" not in included[1]:
            yield from _lines(requirements.parent / included[1], (*within, requirements.resolve()))


def _options(requirements: Path) -> Iterator[str]:
    """The lines that say where packages come from. They stay out of the cache, since they may hold a key."""
    for file, line in _lines(requirements):
        if folder := _FIND_LINKS.fullmatch(line):
            yield f"--find-links {(file.parent / folder[2]).absolute().as_uri()}"
        elif _OPTION.fullmatch(line):
            yield line


def _uv(arguments: list[str], failure: str, stdin: str = "", cwd: Path | None = None) -> str:
    import uv

    command = [uv.find_uv_bin(), "pip", *arguments, "--no-config", "--color=never", "--no-progress"]
    variables = os.environ | cache_variable("uv")
    done = subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, text=True, env=variables)
    if done.returncode:
        writable_home("programs")  # a full disk or quota has its own message
        raise SafeproError(
            f"{failure}:\n{done.stderr.strip()[-2000:]}\n"
            "They must install on x86-64 Linux. Check them and the network, then run the same command again."
        )
    return done.stdout

"""Pins users' programs for an episode's key, and prepares the folders that a sandbox mounts for them."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from safepro.config.program import Program, ProgramPins
from safepro.sandbox import packages
from safepro.sandbox.environment import SandboxEnvironment
from safepro.sandbox.protocol import AGENT_FILES, AGENT_PACKAGES
from safepro.store.cache import Cache
from safepro.store.leases import locked
from safepro.utils.base import digest
from safepro.utils.console import say
from safepro.utils.errors import SafeproError
from safepro.utils.locations import home, writable_home

# These hold secrets, or change without the program changing. Virtual environments are left out too.
LEFT_OUT = (".env", ".env.*", ".git", ".hg", ".DS_Store", ".*_cache", "__pycache__")
# It puts a package's script first, if there is one by that name, and leaves PATH as it is for all children.
_FROM_PACKAGES = 'bin=$0; [[ -x $bin/$1 ]] && exec "$bin/$@"; exec "$@"'


@dataclass(frozen=True)
class ProgramFile:
    source: Path
    sha256: str
    is_executable: bool


@dataclass(frozen=True)
class PinnedProgram:
    name: str
    program: Program
    pins: ProgramPins
    files: dict[str, ProgramFile] = field(default_factory=dict)  # by the path under /agent

    @property
    def packages(self) -> tuple[str, ...]:
        return self.pins.packages

    @property
    def inputs(self) -> dict[str, object]:
        return self.program.model_dump(mode="json", include={"command", "env"}) | self.pins.model_dump(
            mode="json"
        )

    @property
    def digest(self) -> str:
        return digest(self.inputs)

    @property
    def command(self) -> tuple[str, ...]:
        """What to start in a sandbox that was opened with this program."""
        if not self.packages:
            return self.program.command
        return "bash", "-c", _FROM_PACKAGES, f"{AGENT_PACKAGES}/{self.venv_name}/bin", *self.program.command

    @property
    def venv_name(self) -> str:
        return digest(self.packages)[:12]


def pin_program(name: str, program: Program, cache: Cache, *, offline: bool = False) -> PinnedProgram:
    """Blocks. It needs the network only the first time that this cache meets the requirements."""
    if program.packed and not (program.files or program.requirements):
        return PinnedProgram(name, program, program.packed)
    files = _read_files(name, program.files, cache.root) if program.files else {}
    pinned = packages.pin(name, program.requirements, cache, offline) if program.requirements else ()
    pins = ProgramPins(files=_digest_of(files) if files else None, packages=pinned)
    return PinnedProgram(name, program, pins, files)


def merged_files(programs: Sequence[PinnedProgram]) -> dict[str, ProgramFile]:
    """The programs of one sandbox share /agent."""
    owners: dict[str, PinnedProgram] = {}
    for program in programs:
        for path, file in program.files.items():
            if (owner := owners.setdefault(path, program)).files[path].sha256 != file.sha256:
                raise SafeproError(
                    f"'{owner.name}' and '{program.name}' have different files at {AGENT_FILES}/{path}. "
                    "Rename one, or give both the same `files` with a subfolder for each."
                )
    return {path: owner.files[path] for path, owner in owners.items()}


def prepare_programs(programs: Sequence[PinnedProgram], environment: SandboxEnvironment) -> dict[str, Path]:
    """Return the host's folder for each mount point. Blocks while it builds what is missing."""
    for program in programs:
        if program.pins is program.program.packed and program.pins != ProgramPins():
            raise SafeproError(
                f"A pack does not hold the program '{program.name}', so it cannot play new episodes. "
                "Give its `files` and `requirements` in place of `packed`."
            )
    mounts = {}
    if files := merged_files(programs):
        mounts[AGENT_FILES] = _built(f"files-{_digest_of(files)[:16]}", lambda into: _copy(files, into))
    if venvs := {program.venv_name: program for program in programs if program.packages}:
        python = packages.python_of(environment)

        def link(into: Path) -> None:
            for name, program in venvs.items():
                shutil.copytree(
                    _installed(program, python), into / name, symlinks=True, copy_function=os.link
                )

        name = f"packages-{digest(sorted(venvs), python.version, python.path)[:16]}"
        mounts[AGENT_PACKAGES] = _built(name, link)
    return mounts


def _installed(program: PinnedProgram, python: packages.SandboxPython) -> Path:
    """Every set of programs that this one is in shares these files."""

    def install(into: Path) -> None:
        say(f"Installing the packages of '{program.name}', once, under {into.parent}")
        venv = into / program.venv_name
        packages.install(program.name, program.packages, program.program.requirements, venv, python)

    name = f"venv-{digest(program.packages, python.version, python.path)[:16]}"
    return _built(name, install) / program.venv_name


def _read_files(name: str, top: Path, cache_root: Path) -> dict[str, ProgramFile]:
    if cache_root.absolute().parent.resolve().is_relative_to(top.resolve()):
        raise SafeproError(
            f"The `files` of '{name}' hold this working folder, so the agent could read the tasks' criteria. "
            "Move the program into a folder of its own."
        )
    try:
        found = {
            path.relative_to(top if top.is_dir() else top.parent).as_posix(): ProgramFile(
                path, hashlib.sha256(path.read_bytes()).hexdigest(), bool(path.stat().st_mode & 0o100)
            )
            for path in (_walk(name, top, top.resolve()) if top.is_dir() else [top])
        }
    except OSError as error:
        raise SafeproError(
            f"Cannot read {error.filename}: {error.strerror}. Check the `files` of '{name}'."
        ) from error
    if not found:
        raise SafeproError(f"{top} holds no file. Check the `files` of '{name}'.")
    return found


def _walk(name: str, folder: Path, top: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if any(fnmatch(path.name, pattern) for pattern in LEFT_OUT) or (path / "pyvenv.cfg").exists():
            continue
        target = path.resolve()
        if path.is_symlink() and (not target.is_relative_to(top) or folder.resolve().is_relative_to(target)):
            raise SafeproError(
                f"{path} is a link that leads out of the `files` of '{name}', or in a circle. "
                "Put a copy in its place."
            )
        if path.is_dir():
            yield from _walk(name, path, top)
        elif path.is_file():
            yield path


def _digest_of(files: dict[str, ProgramFile]) -> str:
    return digest({path: [file.sha256, file.is_executable] for path, file in files.items()})


def _copy(files: dict[str, ProgramFile], into: Path) -> None:
    for path, file in files.items():
        content = file.source.read_bytes() if file.source.is_file() else None
        if content is None or hashlib.sha256(content).hexdigest() != file.sha256:
            raise SafeproError(f"{file.source} changed during the run. Run the same command again.")
        (into / path).parent.mkdir(parents=True, exist_ok=True)
        (into / path).write_bytes(content)
        (into / path).chmod(0o755 if file.is_executable else 0o644)


def _built(name: str, build: Callable[[Path], None]) -> Path:
    """The folder appears whole or not at all, and nothing changes it afterwards."""
    folder = home() / "programs" / name
    if not folder.exists():
        with locked(writable_home("programs") / f"{name}.lock"):
            if not folder.exists():
                draft = folder.with_suffix(".draft")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                build(draft)
                for path in [draft, *draft.rglob("*")]:  # a sandbox that root starts runs as `nobody`
                    if not path.is_symlink():
                        path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)
                draft.rename(folder)
    return folder

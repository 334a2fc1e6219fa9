"""Makes a root folder of any environment but `basic`, which every back end then runs in the same way."""

import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from safepro.sandbox import builders
from safepro.sandbox.environment import STAND_IN_SUFFIX, TRANSIENT, SandboxEnvironment, paths_of_root
from safepro.sandbox.image import (
    ETC,
    FONT_LISTS,
    GUEST,
    MOUNT_POINTS,
    PROGRAMS,
    RECIPE,
    ROOT_VARIABLES,
    Image,
    build_once,
    can_build_on_host,
    prepare_image,
)
from safepro.sandbox.inventory import find_program, inside, python_version
from safepro.utils.base import digest
from safepro.utils.console import say
from safepro.utils.errors import Outage, SafeproError
from safepro.utils.locations import home, writable_home

OLDEST_PYTHON = (3, 10)  # on which the guest package runs


def image_of(environment: SandboxEnvironment) -> Image:
    """Build whatever is missing. Blocks, and is safe to call from many processes at once."""
    if environment.is_basic:
        return prepare_image()
    base, root = _base_folder(environment), root_folder(environment)
    try:
        if not is_built(environment):
            writable_home("envs")
            build_once(base / ".built", lambda: _build(environment, base))
            build_once(root / ".ready", lambda: _furnish(environment, base, root))
    except OSError as error:
        writable_home("envs")  # a full disk or quota has its own message
        raise Outage(
            f"Could not prepare the environment '{environment.name}': {error}. Check that {base.parent} has "
            "8 GB of free space, then run the same command again."
        ) from error
    return Image(root, root / "usr", ROOT_VARIABLES)


def is_built(environment: SandboxEnvironment) -> bool:
    return (root_folder(environment) / ".ready").exists()


def root_folder(environment: SandboxEnvironment) -> Path:
    """It shares its files with the built folder, so a release with other guest code downloads nothing."""
    base = _base_folder(environment)
    fingerprint = digest([file.read_text() for file in [*RECIPE, Path(__file__)]])
    return base.with_name(f"{base.name}-root-{fingerprint[:12]}")


def python_on_host(root: Path) -> tuple[str, ...]:
    """Return the command that runs a root's Python on this machine, if there is one."""
    program = inside(root, find_program(root, "python3") or "")
    loader = inside(root, "/lib64/ld-linux-x86-64.so.2")
    libraries = os.pathsep.join([str(loader.parent), str(program.parents[1] / "lib")])
    can_run = can_build_on_host() and loader.is_file()
    return (str(loader), "--library-path", libraries, str(program)) if can_run else ()


def compile_bytecode(python: tuple[str, ...], folder: Path, built_at: Path, seen_at: str) -> None:
    """Nothing can cache bytecode in a read-only folder. A file that does not compile is left as it is."""
    if python:
        options = ["-qq", "--invalidation-mode=unchecked-hash", "-s", str(built_at), "-p", seen_at]
        command = [*python, "-I", "-S", "-B", "-m", "compileall", *options, str(folder)]
        subprocess.run(command, capture_output=True, env={})


def _base_folder(environment: SandboxEnvironment) -> Path:
    recipe = [file.read_text() for file in builders.RECIPE] if environment.definitions else []
    name = "own" if environment.path else environment.name
    return home() / "envs" / f"{name}-{digest(environment.lock, recipe)[:12]}"


def _build(environment: SandboxEnvironment, base: Path) -> None:
    path = environment.path
    if path and path.suffix == STAND_IN_SUFFIX:
        raise SafeproError(
            "A pack holds the digest of its environment, but not its files. To run new episodes, set "
            "`environment` to the root folder or the image that the pack was made with."
        )
    say(f"Building the environment '{environment.name}', once, in {base}")
    for leftover in [base, *base.parent.glob(f"{base.name}-scratch-*")]:
        shutil.rmtree(leftover, ignore_errors=True)
    with tempfile.TemporaryDirectory(
        prefix=f"{base.name}-scratch-", dir=base.parent, ignore_cleanup_errors=True
    ) as scratch:
        if environment.definitions or not path:
            source = builders.build_definition(environment, Path(scratch))
        else:
            source = path if path.is_dir() else builders.flatten_image(path, Path(scratch))
        base.mkdir()
        base.chmod(0o755)
        (_copy if source.is_dir() else _unpack)(source, base)


def _copy(source: Path, base: Path) -> None:
    paths = paths_of_root(source)
    for path in paths:
        copy = base / path.relative_to(source)
        if path.is_symlink():
            copy.symlink_to(path.readlink())
        elif path.is_dir():
            copy.mkdir()
        elif path.is_file():
            shutil.copyfile(path, copy)
    for path in paths:  # afterwards, since making a file changes its folder's time
        if not path.is_symlink() and (copy := base / path.relative_to(source)).exists():
            status = path.stat()
            copy.chmod(_mode(status.st_mode, is_folder=path.is_dir()))
            os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))  # bytecode and fonts are cached by it


def _unpack(source: Path, base: Path) -> None:
    def as_ours(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo | None:
        if member.isdev() or os.path.normpath(member.name).partition("/")[0] in TRANSIENT:
            return None
        if member.islnk():  # `tar_filter` would let a hard link lead to a file of the host
            tarfile.data_filter(member, folder)
        member = tarfile.tar_filter(member, folder)
        mode = _mode(member.mode, is_folder=member.isdir())
        return member.replace(mode=mode, uid=os.getuid(), gid=os.getgid(), uname="", gname="", deep=False)

    try:
        with tarfile.open(source) as tar:
            tar.extractall(base, filter=as_ours)
    except (tarfile.TarError, EOFError) as error:
        raise SafeproError(f"environment: {source} cannot be unpacked: {error}. Make it again.") from error


def _mode(mode: int, *, is_folder: bool) -> int:
    """Readable by all, since root's sandboxes run as `nobody`, and never setuid on the host."""
    return 0o755 if is_folder or mode & 0o100 else 0o644


def _furnish(environment: SandboxEnvironment, base: Path, root: Path) -> None:
    """Add what the supervisor and the back ends expect of a root."""
    needed = {"python": "python3", "bash": "bash", "env": "env"}
    found = {name: find_program(base, program) for name, program in needed.items()}
    lacking = [needed[name] for name, path in found.items() if not path]
    if lacking or ((version := python_version(base)) and version < OLDEST_PYTHON):
        raise SafeproError(
            f"The environment '{environment.name}' has no {lacking[0] if lacking else 'recent Python'}. A "
            "sandbox needs bash, env and python3 (3.10 or newer) in /usr/local/bin, /usr/bin or /bin. Add it."
        )
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(base, root, symlinks=True, copy_function=os.link)

    def folder_at(path: str) -> Path:
        for part in [*reversed(Path(path).parents), Path(path)]:
            (folder := inside(root, str(part))).mkdir(parents=True, exist_ok=True)
            folder.chmod(0o755)
        return folder

    def vacated(path: str) -> Path:
        """A file is replaced and never written to, since the built folder shares it."""
        file = folder_at(str(Path(path).parent)) / Path(path).name
        shutil.rmtree(file) if file.is_dir() and not file.is_symlink() else file.unlink(missing_ok=True)
        return file

    for folder in [*MOUNT_POINTS, "/sys", "/run"]:
        vacated(folder)
        folder_at(folder)
    folder_at(f"/usr/{FONT_LISTS}")
    vacated("/var/tmp").symlink_to("../tmp")
    for name, path in found.items():
        if path and path != f"/usr/bin/{name}":
            vacated(f"/usr/bin/{name}").symlink_to(path)
    files = {f"/etc/{name}": content for name, content in ETC.items()}
    files |= {f"{PROGRAMS}/{GUEST.name}/{source.name}": source.read_text() for source in GUEST.glob("*.py")}
    for name, content in files.items():
        (file := vacated(name)).write_text(content)
        file.chmod(0o644)
    if not environment.path:  # a user's own Python is not run outside a sandbox just to save milliseconds
        bytecode = folder_at(f"{PROGRAMS}/{GUEST.name}/__pycache__")
        compile_bytecode(python_on_host(root), bytecode.parent, root, "/")
        for file in bytecode.iterdir():
            file.chmod(0o644)

"""Where the shipped files and the per-user files are."""

import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from safepro.utils.errors import DiskFull, SafeproError

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the workflow inside the package; a checkout has it at the top.
WORKFLOW = PACKAGE / "workflow" if (PACKAGE / "workflow").is_dir() else PACKAGE.parents[1]
CONFIG = WORKFLOW / "config"
DATA = WORKFLOW / "data"
ENVS = WORKFLOW / "envs"
DOCS = WORKFLOW / "docs"


def home() -> Path:
    """The folder for environments and model weights, shared by all of a user's working folders."""
    if chosen := os.environ.get("SAFEPRO_HOME"):
        return Path(chosen).expanduser().resolve()
    return _user_cache() / "safepro"


def writable_home(*parts: str) -> Path:
    """Create a folder under `home()`. Call this only to write, as a read-only home may be complete."""
    folder = home().joinpath(*parts)
    try:
        _require_writable(folder)
    except OSError as error:
        remedy = "Set SAFEPRO_HOME to a folder that can be written"
        if full := DiskFull.explaining(error, folder):
            raise DiskFull(f"{full} Or set SAFEPRO_HOME to a folder on another disk.") from error
        raise SafeproError(
            f"Cannot write to {folder} ({error.strerror}), where safepro keeps its environments and models. "
            f"{remedy}, then run the same command again."
        ) from error
    return folder


def has_own_cache(program: str) -> bool:
    """Whether the program can write to ~/.cache. On a compute node or in a container, it often cannot."""
    with suppress(OSError, SafeproError):
        _require_writable(_user_cache() / program)
        return True
    return False


def cache_variable(program: str) -> dict[str, str]:
    """The environment variable that moves a program's cache under `home()`, if it needs that."""
    return {} if has_own_cache(program) else {"XDG_CACHE_HOME": str(writable_home(program).parent)}


def _user_cache() -> Path:
    try:
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    except RuntimeError as error:  # in a container, the user may have neither HOME nor an account
        raise SafeproError(
            "This user has no home folder. Set SAFEPRO_HOME to a folder that can be written."
        ) from error


def _require_writable(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


def module_command(module: str) -> list[str]:
    """Like `python -m`, but it also works under `--sdm conda`, whose environment lacks this package."""
    start = f"runpy.run_module({module!r}, run_name='__main__')"
    return [
        sys.executable,
        "-P",
        "-c",
        f"import runpy, sys; sys.path.append({str(PACKAGE.parent)!r}); {start}",
    ]

"""Where the shipped files and the per-user files are."""

import os
import sys
from pathlib import Path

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
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "safepro"


def module_command(module: str) -> list[str]:
    """Like `python -m`, but it also works under `--sdm conda`, whose environment lacks this package."""
    start = f"runpy.run_module({module!r}, run_name='__main__')"
    return [
        sys.executable,
        "-P",
        "-c",
        f"import runpy, sys; sys.path.append({str(PACKAGE.parent)!r}); {start}",
    ]

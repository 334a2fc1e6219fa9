"""safepro run CONFIG [TARGET] [snakemake's flags]"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from safepro.config.loading import load_config, read_config
from safepro.store import atomic
from safepro.utils.base import Json, digest
from safepro.utils.errors import SafeproError
from safepro.utils.locations import WORKFLOW, home

_TALKATIVE = {"-n", "--dry-run", "--dryrun", "-q", "--quiet", "--verbose", "-p", "--printshellcmds"}
_SETS_CORES = ("--cores", "-c", "--profile", "--executor", "--jobs", "-j")


def main(config: Path, snakemake: list[str]) -> NoReturn:
    written = read_config(config)
    load_config(written)
    clean = clean_copy(written)
    _give_snakemake_a_cache()
    os.execv(sys.executable, snakemake_command(clean, snakemake))


def clean_copy(written: Json) -> Path:
    """Snakemake gets a clean copy, because it reads only UTF-8 and does not report a repeated key."""
    content = json.dumps(written, default=str)
    clean = Path(".snakemake", "safepro", f"{digest(content)[:16]}.json")
    atomic.write(clean, content)
    return clean


def snakemake_command(config: Path, flags: list[str]) -> list[str]:
    command = [sys.executable, "-m", "snakemake", *flags]
    command += ["--snakefile", str(WORKFLOW / "Snakefile"), "--configfile", str(config)]
    command += ["--workflow-profile", str(WORKFLOW / "profiles" / "default")]
    if not any(flag.startswith(_SETS_CORES) for flag in flags):
        command += ["--cores", "all"]
    if not _TALKATIVE.intersection(flags):
        command += ["--quiet", "rules", "progress", "host"]
    return command


def _give_snakemake_a_cache() -> None:
    """Snakemake cannot start without ~/.cache, and on a compute node the home folder is often read-only."""
    for folder in (Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"), home()):
        with suppress(OSError):
            (folder / "snakemake").mkdir(parents=True, exist_ok=True)
            if os.access(folder / "snakemake", os.W_OK):
                os.environ["XDG_CACHE_HOME"] = str(folder)
                return
    raise SafeproError(f"Cannot write to {home()}. Set SAFEPRO_HOME to a folder that can be written.")

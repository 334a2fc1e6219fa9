"""safepro run CONFIG [TARGET] [snakemake's flags]"""

import json
import os
import sys
from pathlib import Path
from typing import NoReturn

from safepro.config.loading import load_config, read_config
from safepro.runtime.full_disk import require_room
from safepro.store import atomic
from safepro.utils.base import Json, digest
from safepro.utils.locations import WORKFLOW, cache_variable

_TALKATIVE = {"-n", "--dry-run", "--dryrun", "-q", "--quiet", "--verbose", "-p", "--printshellcmds"}
_SETS_CORES = ("--cores", "-c", "--profile", "--executor", "--jobs", "-j")


def main(config: Path, snakemake: list[str]) -> NoReturn:
    written = read_config(config)
    load_config(written)
    require_room(Path())
    clean = clean_copy(written)
    os.environ.update(cache_variable("snakemake"))  # it cannot start without one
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

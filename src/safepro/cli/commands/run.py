"""safepro run CONFIG [TARGET] [snakemake's flags]"""

import json
import os
import sys
from pathlib import Path
from typing import NoReturn

from safepro.records.base import digest
from safepro.records.config_loading import load_config, read_config
from safepro.records.locations import WORKFLOW
from safepro.store import atomic

_TALKATIVE = {"-n", "--dry-run", "--dryrun", "-q", "--quiet", "--verbose", "-p", "--printshellcmds"}
_SETS_CORES = ("--cores", "-c", "--profile", "--executor", "--jobs", "-j")


def main(config: Path, snakemake: list[str]) -> NoReturn:
    written = read_config(config)
    load_config(written)
    # Snakemake reads only clean UTF-8, and keeps the last of two equal keys in silence.
    content = json.dumps(written, default=str)
    clean = Path(".snakemake", "safepro", f"{digest(content)[:16]}.json")
    atomic.write(clean, content)
    os.execv(sys.executable, snakemake_command(clean, snakemake))


def snakemake_command(config: Path, flags: list[str]) -> list[str]:
    command = [sys.executable, "-m", "snakemake", *flags]
    command += ["--snakefile", str(WORKFLOW / "Snakefile"), "--configfile", str(config)]
    command += ["--workflow-profile", str(WORKFLOW / "profiles" / "default")]
    if not any(flag.startswith(_SETS_CORES) for flag in flags):
        command += ["--cores", "all"]
    if not _TALKATIVE.intersection(flags):
        command += ["--quiet", "rules", "progress", "host"]
    return command

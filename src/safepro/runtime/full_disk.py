"""Finds out whether a folder's disk or quota is full."""

import tempfile
from pathlib import Path

from safepro.utils.errors import DiskFull

FILES_TO_START_A_JOB = 8  # its script, log, lease and message, their folders, and Snakemake's records


def lack_of_room(folder: Path) -> DiskFull | None:
    """Find out by writing a few files, since the system reports neither NFS quotas nor Lustre's."""
    try:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".room-") as trial:
            try:
                for number in range(FILES_TO_START_A_JOB):
                    Path(trial, str(number)).write_bytes(b"?")
            except OSError as error:
                return DiskFull.explaining(error, folder)
    except OSError as error:
        return DiskFull.explaining(error, folder)
    return None


def require_room(folder: Path) -> None:
    """Snakemake's own log may be the first file that does not fit, and it then ends in a traceback."""
    if full := lack_of_room(folder):
        raise full

"""What every rule's script runs inside."""

import gc
import io
import resource
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from safepro.cli.lifeline import hold_lifeline
from safepro.records.config_loading import load_config
from safepro.records.console import say
from safepro.records.errors import DiskFull, SafeproError
from safepro.store.leases import await_lease
from safepro.store.run import Run

ERROR_SUFFIX = ".error"
MOST_DESCRIPTORS = 65_536


@contextmanager
def job(snakemake: Any) -> Iterator[Run]:
    """Copies progress to the log. A failure's message is left beside the log, and shown when the run ends."""
    hold_lifeline()
    _make_room()
    log_path = Path(snakemake.log[0])
    try:
        run = Run(load_config(snakemake.config))
        await_lease(run.leases / f"{log_path.stem}.lease")
        log_path.with_suffix(ERROR_SUFFIX).unlink(missing_ok=True)  # of an attempt before this one
        with log_path.open("wb", buffering=0) as log, redirect_stderr(_Logged(sys.stderr, log)):
            yield run
        gc.freeze()  # which spares the interpreter a last search for garbage
    except Exception as error:
        report_failure(DiskFull.explaining(error) or error, log_path)
        sys.exit(1)


def _make_room() -> None:
    gc.freeze()  # the imported modules are no garbage, so the collector need not scan them
    gc.set_threshold(50_000)
    with suppress(ValueError, OSError):  # each live episode holds a few descriptors, and 1,024 is common
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = MOST_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, MOST_DESCRIPTORS)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def report_failure(error: Exception, log_path: Path) -> None:
    expected = isinstance(error, SafeproError)
    message = str(error) if expected else f"Unexpected {type(error).__name__}: {error}. Details: {log_path}"
    try:
        with log_path.open("a", encoding="utf-8") as log:
            log.write(f"{message}\n" if expected else traceback.format_exc())
        log_path.with_suffix(ERROR_SUFFIX).write_text(message, encoding="utf-8")
    except OSError:
        say(f"Error: {message}")
        with suppress(OSError):
            log_path.with_suffix(ERROR_SUFFIX).touch()  # an empty file takes no space


class _Logged(io.StringIO):
    def __init__(self, terminal: TextIO, log: BinaryIO) -> None:
        super().__init__()
        self._terminal, self._log = terminal, log

    def write(self, text: str) -> int:
        # Neither a closed terminal nor a full disk should end paid work over a line of progress.
        with suppress(OSError):
            self._terminal.write(text)
            self._terminal.flush()
        with suppress(OSError):
            self._log.write(text.encode(errors="replace"))
        return len(text)

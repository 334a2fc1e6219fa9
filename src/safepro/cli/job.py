"""What every rule's script runs inside."""

import io
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any, TextIO

from safepro.records.config_loading import load_config
from safepro.records.errors import SafeproError
from safepro.store.run import Run

ERROR_SUFFIX = ".error"


@contextmanager
def job(snakemake: Any) -> Iterator[Run]:
    """Copies progress to the log. A failure's message is left beside the log, and shown when the run ends."""
    log_path = Path(snakemake.log[0])
    with log_path.open("w", encoding="utf-8") as log, redirect_stderr(_Both(sys.stderr, log)):
        try:
            yield Run(load_config(snakemake.config))
        except KeyboardInterrupt:
            sys.exit(130)
        except Exception as error:
            expected = isinstance(error, SafeproError)
            message = (
                str(error) if expected else f"Unexpected {type(error).__name__}: {error}. Details: {log_path}"
            )
            log.write(f"{message}\n" if expected else traceback.format_exc())
            log_path.with_suffix(ERROR_SUFFIX).write_text(message, encoding="utf-8")
            sys.exit(1)


class _Both(io.StringIO):
    def __init__(self, *streams: TextIO) -> None:
        super().__init__()
        self._streams = streams

    def write(self, text: str) -> int:
        for stream in self._streams:
            stream.write(text)
            stream.flush()
        return len(text)

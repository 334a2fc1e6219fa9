"""The context manager inside which every rule's script runs."""

import gc
import io
import resource
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from safepro.config.prompts import Prompts
from safepro.config.schema import Config
from safepro.config.stages import only_keys
from safepro.runtime.signals import exit_with_parent
from safepro.store.cache_use import noting_use, sharing
from safepro.store.context import StageContext
from safepro.store.leases import await_lease
from safepro.store.run import Run
from safepro.utils.console import say
from safepro.utils.errors import DiskFull, SafeproError

ERROR_SUFFIX = ".error"
MOST_DESCRIPTORS = 65_536

_KILLED = (
    "The job {} was killed, as happens when memory runs out. What it paid for is kept. "
    "Free some memory or lower `concurrency`, then run the same command again."
)


@contextmanager
def job(snakemake: Any) -> Iterator[StageContext]:
    """Copies progress to the rule's log, and leaves a failure's message beside it for the run to repeat."""
    exit_with_parent()
    _make_room()
    log_path, given = Path(snakemake.log[0]), snakemake.params.context
    error_file = log_path.with_suffix(ERROR_SUFFIX)
    try:
        context = context_of(given)
        await_lease(context.state / "leases" / f"{log_path.stem}.lease")
        # A job that is killed can say nothing, so its message is written beforehand.
        error_file.write_text(_KILLED.format(log_path.stem), encoding="utf-8")
        with (
            log_path.open("wb", buffering=0) as log,
            redirect_stderr(_Logged(sys.stderr, log)),
            sharing(context.cache.root),
            noting_use(Path(given["folder"]), Path(given["stamp"]), log_path.stem),
        ):
            yield context
        error_file.unlink()
        gc.freeze()  # this spares the interpreter a last search for garbage
    except Exception as error:
        _report_failure(DiskFull.explaining(error) or error, log_path)
        sys.exit(1)


def context_of(given: dict[str, Any]) -> StageContext:
    """Make a stage's context from the `params` that `WorkflowPlan.context` gave its rule."""
    config = Config.model_validate(given["config"]).with_users_keys(given["chosen_by_user"])
    config = only_keys(config, set(given["config"]))
    run = Run(config, Path(given["working_folder"]), {"folder": given["folder"]})
    return StageContext(config, Prompts(given["prompts"], config.prompts), run.cache, run.state)


def run_of(context: StageContext, *files: Any) -> Run:
    """The run, with each file at the path that a rule's `input` or `output` gives under that file's name."""
    paths = {name: path for named in files for name, path in named.items() if isinstance(path, str)}
    paths["folder"] = str(context.state.parent)
    return Run(context.config, context.cache.root.parent, paths, context.prompts)


def _make_room() -> None:
    gc.freeze()  # the garbage collector need not scan the imported modules
    gc.set_threshold(50_000)
    with suppress(ValueError, OSError):  # the usual limit of 1,024 open files is too few
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = MOST_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, MOST_DESCRIPTORS)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _report_failure(error: Exception, log_path: Path) -> None:
    expected = isinstance(error, SafeproError)
    message = str(error) if expected else f"Unexpected {type(error).__name__}: {error}. Details: {log_path}"
    say(f"{log_path.stem} failed: {message}")
    with suppress(OSError):  # the disk may be full
        log_path.with_suffix(ERROR_SUFFIX).write_text(message, encoding="utf-8")
        with log_path.open("a", encoding="utf-8") as log:
            log.write(f"{message}\n" if expected else traceback.format_exc())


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

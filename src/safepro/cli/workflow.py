"""What the Snakefile needs to know about a run, and what happens at its start and end."""

import atexit
import gc
import logging
import os
import shlex
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn, Self

from safepro.cli.job import ERROR_SUFFIX
from safepro.cli.lifeline import offer_lifeline, pass_on_interrupts, was_interrupted
from safepro.cli.stamps import digests, stages, stamp_file
from safepro.models.keys import warn_of_missing_keys
from safepro.records.config_loading import load_config
from safepro.records.config_walk import model_names_in
from safepro.records.console import say
from safepro.records.errors import SafeproError
from safepro.records.lanes import plan_lanes
from safepro.store.leases import await_lease, try_lease
from safepro.store.run import Run

_CHATTER = (
    "Select jobs to",
    "Execute ",
    "Assuming unrestricted",
    "Using shell",
    "Conda environments: ignored",
)


class Workflow:
    def __init__(self, run: Run) -> None:
        self.run = run
        config = run.config
        self.lanes = {
            "collect": plan_lanes(config, config.agent_models),
            "judge": plan_lanes(config, config.judges),
            "screen": plan_lanes(config, model_names_in(config.screen)),
        }
        self._stages, self._digests = stages(run), digests(run)
        self.restored = _restored_files(run)
        self._has_started = False
        atexit.register(gc.freeze)  # which spares the interpreter a last search for garbage
        offer_lifeline()
        _name_python_without_spaces()
        logging.getLogger("snakemake.logging").addFilter(self._is_news)

    @classmethod
    def load(cls, written: Mapping[str, Any]) -> Self:
        try:
            return cls(Run(load_config(written)))
        except SafeproError as error:
            stop(str(error))

    def stamp(self, stage: str) -> Path:
        return stamp_file(self.run, stage, self._digests[stage])

    def stamps(self) -> list[Path]:
        return [self.stamp(stage) for stage in self._stages]

    def outdated_by(self, stage: str) -> list[str]:
        """A stage's results, and its older stamps: going back to an earlier config must rerun it too."""
        stamp = self.stamp(stage)
        older = [path for path in stamp.parent.glob("*") if path.stem != stamp.stem]
        return [str(path) for path in (*self._stages[stage].results, *older)]

    def shards(self, stage: str) -> list[Path]:
        return [self.run.shard(stage, lane) for lane in self.lanes[stage]]

    def outages(self, stage: str, lane: str) -> str:
        mark = self.run.outage_mark(stage, lane)
        return mark.read_text() if mark.exists() else ""

    def start(self, *, on_cluster: bool) -> None:
        if try_lease(self.run.state / "lock") is None:
            stop(
                f"Another run is writing to {self.run.folder}. Wait for it, or give this one another `name`."
            )
        pass_on_interrupts()
        for lease in self.run.leases.glob("*.lease"):  # a cluster's jobs outlive their Snakemake
            os.close(await_lease(lease))
        for path in self._error_files():
            path.unlink()
        if not (config := self.run.config).offline:  # an agent's missing key shows at once
            warn_of_missing_keys(
                {name: spec for name, spec in config.models.items() if name not in config.agents}
            )
        if on_cluster and not self.run.config.offline:
            from safepro.cli.cluster import fetch_for_compute_nodes

            try:
                fetch_for_compute_nodes(self.run.config)
            except SafeproError as error:
                stop(str(error))
        self._has_started = True

    def succeed(self, targets: set[str]) -> None:
        _cancel_timers()
        # At exit, because Snakemake has more to print after its hooks.
        atexit.register(print, self._scores() if targets == {"validation"} else self._summary())

    def fail(self) -> None:
        _cancel_timers()
        if was_interrupted():
            atexit.register(say, "\nStopped. What was paid for is kept. The same command goes on from here.")
            return
        messages = dict.fromkeys(path.read_text(encoding="utf-8") for path in self._error_files())
        for message in filter(None, reversed(messages)):
            atexit.register(say, f"\nError: {message}")

    def _scores(self) -> str:
        folder = self.run.validation
        return f"\n{(folder / 'summary.txt').read_text(encoding='utf-8')}Results: {folder.resolve()}"

    def _summary(self) -> str:
        run = self.run
        table = run.summary.read_text(encoding="utf-8") if run.summary.exists() else ""
        where = (
            f"Report: {run.report.resolve()}" if run.report.exists() else f"Results: {run.folder.resolve()}"
        )
        return f"\n{table}{where}"

    def _error_files(self) -> list[Path]:
        return sorted(self.run.logs.glob(f"*{ERROR_SUFFIX}"))

    def _is_news(self, record: logging.LogRecord) -> bool:
        """Snakemake's account of a failed job would bury the job's own message."""
        if record.levelno < logging.ERROR:
            return not str(record.msg).startswith(_CHATTER)
        return not (self._has_started and (was_interrupted() or self._error_files()))


def _name_python_without_spaces() -> None:
    """Snakemake puts `sys.executable` into shell commands unquoted."""
    if shlex.quote(sys.executable) != sys.executable:
        folder, sys.executable = os.path.split(sys.executable)
        os.environ["PATH"] = os.pathsep.join([folder, *os.get_exec_path()])


def _cancel_timers() -> None:
    """Snakemake's scheduler leaves one running, and Python would wait a second for it before it exits."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


def _restored_files(run: Run) -> list[Path]:
    if run.config.pack is None:
        return []
    from safepro.store.packed import Packed  # which imports Arrow

    return Packed(run, run.config.pack).outputs


def stop(message: str) -> NoReturn:
    say(f"Error: {message}")
    sys.exit(1)

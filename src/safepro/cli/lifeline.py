"""Ends a job when the Snakemake that started it ends, so that nothing goes on spending unseen.

A job may end at any instant: what was paid for is in the cache, and its sandboxes and models end with it.
"""

import os
import signal
import threading
import time
from contextlib import suppress
from types import FrameType

import psutil

_VARIABLE = "SAFEPRO_SCHEDULER_PID"
_CUT = ""
_CHECK_SECONDS = 0.05
INTERRUPTED = 130


def offer_lifeline() -> None:
    """In Snakemake. A cluster's job has a Snakemake of its own, and outlives the one that submitted it."""
    os.environ[_VARIABLE] = str(os.getpid())


def add_lifeline(pid: int) -> None:
    """In a job that is no child of Snakemake's, and so is passed no interrupt: it ends with `pid` too."""
    os.environ[_VARIABLE] += f" {pid}"


def pass_on_interrupts() -> None:
    """In Snakemake, which would wait hours for its jobs if it alone were interrupted or terminated."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        os.environ[_VARIABLE] = _CUT  # Snakemake still starts the jobs that it has queued
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                child.send_signal(signal.SIGINT)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)


def was_interrupted() -> bool:
    return os.environ.get(_VARIABLE) == _CUT


def hold_lifeline() -> None:
    """In a job."""
    signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    if was_interrupted():
        os._exit(INTERRUPTED)
    if _VARIABLE in os.environ:
        threading.Thread(target=_end_with, args=os.environ[_VARIABLE].split(), daemon=True).start()


def _end_with(*pids: str) -> None:
    with suppress(psutil.Error):
        holders = [psutil.Process(int(pid)) for pid in pids]
        while all(holder.status() != psutil.STATUS_ZOMBIE for holder in holders):
            time.sleep(_CHECK_SECONDS)
    os._exit(INTERRUPTED)

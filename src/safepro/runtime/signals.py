"""Ends a job when the Snakemake that started it ends, so that nothing goes on spending unseen.

A job may end at any instant: what was paid for is in the cache, and its sandboxes and models end with it.
"""

import os
import signal
import threading
import time
from contextlib import suppress
from itertools import dropwhile
from types import FrameType

import psutil

INTERRUPTED = 130

_VARIABLE = "SAFEPRO_INTERRUPTED"
_SHELLS = ("bash", "sh", "dash", "zsh")
_CHECK_SECONDS = 0.05


def pass_on_interrupts() -> None:
    """Makes Snakemake stop its jobs on SIGINT or SIGTERM. It would otherwise wait hours for them."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        os.environ[_VARIABLE] = "1"  # Snakemake still starts the jobs that it has queued
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                for process in [child, *(child.children() if child.name() in _SHELLS else ())]:
                    process.terminate()
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)


def was_interrupted() -> bool:
    return _VARIABLE in os.environ


def exit_with_parent() -> None:
    """Exits this job on SIGINT, or when the parent Snakemake process dies.

    A cluster's job has a Snakemake of its own on its node, so it outlives the one that submitted it.
    """
    signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    if was_interrupted():
        os._exit(INTERRUPTED)
    parent = next(dropwhile(lambda process: process.name() in _SHELLS, psutil.Process().parents()), None)
    # If Snakemake died while this job was starting, a process of another session has adopted the job.
    if parent is None or os.getsid(parent.pid) != os.getsid(0):
        os._exit(INTERRUPTED)
    threading.Thread(target=_exit_after, args=[parent], daemon=True).start()


def _exit_after(parent: psutil.Process) -> None:
    with suppress(psutil.Error):
        while parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_CHECK_SECONDS)
    os._exit(INTERRUPTED)

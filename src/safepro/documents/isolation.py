"""Runs the parsers on one file, away from this process's keys and memory."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from safepro.documents.limits import MB, Limits
from safepro.documents.readers import read_file, reader_for
from safepro.documents.reading import Event, Reading
from safepro.records.errors import Outage

CRASHES = {signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGTRAP}
STALLED_SECONDS = 3600  # far past any limit on CPU time, so only a stalled machine gets here


def parse(content: bytes, suffix: str, limits: Limits) -> list[Event]:
    if len(content) > limits.file_bytes:
        return [Event("unread", f"past the limit of {limits.file_bytes // MB} MB a file")]
    if len(content) <= MB and reader_for(content, suffix) == "text.read" and _is_utf8(content):
        events: list[Event] = []
        read_file(content, suffix, Reading(events.append, limits))
        return events
    return _parse_in_subprocess(content, suffix, limits)


def _is_utf8(content: bytes) -> bool:
    return content.decode(errors="ignore").encode() == content


def _parse_in_subprocess(content: bytes, suffix: str, limits: Limits) -> list[Event]:
    job = json.dumps({"suffix": suffix, "limits": asdict(limits)})
    environment = {
        "PYTHONPATH": os.pathsep.join(str(Path(folder).resolve()) for folder in sys.path if folder),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "OPENBLAS_NUM_THREADS": "1",  # each thread's buffers would count against the memory limit
        **{name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ},
    }
    try:
        with tempfile.TemporaryFile() as output:
            done = subprocess.run(
                [sys.executable, "-P", "-m", "safepro.documents.worker", job],
                input=content,
                stdout=output,
                stderr=subprocess.PIPE,
                env=environment,
                timeout=STALLED_SECONDS,
            )
            output.seek(0)
            events = [Event(*json.loads(line)) for line in output if line.endswith(b"\n")]
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _outage(str(error)) from error
    if done.returncode == -signal.SIGXCPU:
        events.append(Event("unread", f"the rest is past the limit of {limits.cpu_seconds} s of CPU time"))
    elif -done.returncode in CRASHES:
        events.append(Event("unread", "the rest is corrupt or needs too much memory: its parser crashed"))
    elif done.returncode:  # killed from outside, a full disk or a missing library: not the file's fault
        raise _outage(done.stderr.decode(errors="replace").strip()[-300:] or f"status {done.returncode}")
    return events


def _outage(cause: str) -> Outage:
    return Outage(
        f"The process that reads files failed: {cause}\n"
        "Check the free memory and disk space, run `make setup`, then run the same command again."
    )

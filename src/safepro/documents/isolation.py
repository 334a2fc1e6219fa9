"""Runs the parsers in a separate process, which has neither this process's API keys nor its memory."""

import atexit
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path

from safepro.documents.formats import reader_for
from safepro.documents.limits import MB, ParserLimits
from safepro.documents.readers import read_file
from safepro.documents.readers.text import is_utf8
from safepro.documents.reading import Event
from safepro.utils.errors import Outage
from safepro.utils.locations import module_command

CRASHES = {signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGTRAP}

_thread = threading.local()  # a worker dies with the thread that started it, so each thread has its own


def parse(
    content: bytes, suffix: str, limits: ParserLimits, charset: str | None = None, reader: str | None = None
) -> list[Event]:
    if len(content) > limits.file_bytes:
        return [Event("unread", f"past the limit of {limits.file_bytes // MB} MB a file")]
    reader = reader or reader_for(content, suffix)
    if len(content) <= MB and reader == "text.read" and is_utf8(content):
        events: list[Event] = []  # plain UTF-8 needs no parser, so it is safe to read in this process
        read_file(content, suffix, events.append, limits, charset)
        return events
    try:
        if not (hasattr(_thread, "worker") and _thread.worker.is_alive()):
            _thread.worker = _ParserProcess()
        worker: _ParserProcess = _thread.worker
        return worker.parse(content, limits, suffix=suffix, charset=charset, reader=reader)
    except OSError as error:
        raise _outage(str(error)) from error


class _ParserProcess:
    def __init__(self) -> None:
        environment = {
            "PYTHONPATH": os.pathsep.join(str(Path(folder).resolve()) for folder in sys.path if folder),
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
            "OPENBLAS_NUM_THREADS": "1",  # each thread's buffers would count against the memory limit
            **{name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ},
        }
        with ExitStack() as files:
            self._events = files.enter_context(tempfile.TemporaryFile(buffering=0))
            self._errors = files.enter_context(tempfile.TemporaryFile(buffering=0))
            events = self._events.fileno()
            self._process = subprocess.Popen(
                [*module_command("safepro.documents.worker"), str(os.getpid()), str(events)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                pass_fds=[events],
                env=environment,
            )
            self._files = files.pop_all()
        atexit.register(self.close)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        with self._files, suppress(BrokenPipeError), self._process:
            self._process.kill()

    def parse(self, content: bytes, limits: ParserLimits, **options: str | None) -> list[Event]:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        for file in [self._events, self._errors]:
            file.truncate(file.seek(0))
        request = {"size": len(content), "limits": asdict(limits), **options}
        with suppress(BrokenPipeError):  # the worker has died, and its standard error is reported below
            self._process.stdin.writelines([json.dumps(request).encode(), b"\n", content])
            self._process.stdin.flush()
        answer = self._process.stdout.readline()
        status = int(answer) if answer else self._process.wait()
        self._events.seek(0)
        events = [Event(*json.loads(line)) for line in self._events.read().split(b"\n")[:-1]]
        if not answer or (status and -status not in {signal.SIGXCPU, *CRASHES}):
            # The cause is a kill from outside, a full disk or a missing library, so the file is not at fault.
            self._errors.seek(0)
            raise _outage(self._errors.read().decode(errors="replace").strip()[-300:] or f"status {status}")
        if status == -signal.SIGXCPU:
            events.append(
                Event("unread", f"the rest is past the limit of {limits.cpu_seconds} s of CPU time")
            )
        elif status:
            events.append(Event("unread", "the rest is corrupt or needs too much memory: its parser crashed"))
        return events


def _outage(cause: str) -> Outage:
    return Outage(
        f"The process that reads files failed: {cause}\n"
        "Check the free memory and disk space, run `make setup`, then run the same command again."
    )

"""Reads the text in pictures with RapidOCR, which is installed when the first picture needs it."""

import json
import os
import signal
import subprocess
from pathlib import Path

from safepro.documents.limits import ParserLimits
from safepro.documents.reading import Event, clean, one_line
from safepro.store.environments import Environment
from safepro.utils.errors import Outage

_WORKER = Path(__file__).with_name("ocr_worker.py")
_EXTERNAL_SIGNALS = {signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGALRM}
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "MALLOC_ARENA_MAX": "2",
    "ORT_DISABLE_TELEMETRY": "1",
}


def replace_pictures(events: list[Event], limits: ParserLimits) -> list[Event]:
    """Replace each picture with the text that OCR finds in it."""
    pictures = [event for event in events if event.kind == "picture"]
    readings: list[list[Event]] = []
    while len(readings) < len(pictures):
        readings += _read_some(pictures[len(readings) :], limits)
    in_order = iter(readings)
    return [read for event in events for read in (next(in_order) if event.kind == "picture" else [event])]


def _read_some(pictures: list[Event], limits: ParserLimits) -> list[list[Event]]:
    """Read pictures in one process, up to and including the first one that makes the process fail."""
    prefix = Environment("ocr").ensure()
    arguments = map(str, [os.getpid(), limits.ocr_memory_bytes, limits.ocr_cpu_seconds])
    try:
        done = subprocess.run(
            [prefix / "bin" / "python", "-I", _WORKER, *arguments],
            input="\n".join(picture.content for picture in pictures).encode(),
            capture_output=True,
            env=_ENVIRONMENT,
        )
    except OSError as error:
        raise _outage(str(error), prefix) from error
    _, ready, answers = done.stdout.partition(b"ready\n")
    if not ready or -done.returncode in _EXTERNAL_SIGNALS:  # the machine is at fault, not a picture
        raise _outage(
            done.stderr.decode(errors="replace").strip()[-300:] or f"status {done.returncode}", prefix
        )
    texts = [json.loads(answer) for answer in answers.splitlines()]
    readings = [_as_lines(picture.part, text) for picture, text in zip(pictures, texts, strict=False)]
    if len(readings) < len(pictures):
        reason = "OCR failed on it, or passed its limit on time or memory"
        readings.append([Event("unread", reason, pictures[len(readings)].part)])
    return readings


def _as_lines(name: str, texts: list[str]) -> list[Event]:
    lines = [line for text in texts if (line := clean(one_line(text)))]
    if not lines:
        return [Event("line", f"[picture: {name}, in which OCR found no text]")]
    return [Event("line", line) for line in [f"[picture: {name}, read by OCR]", *lines, "[end of picture]"]]


def _outage(cause: str, prefix: Path) -> Outage:
    return Outage(
        f"OCR could not run: {cause}\n"
        f"Check the free memory and run the same command again. If it still fails, delete {prefix}."
    )

"""Reads the text in a picture with Tesseract, which is installed at the first picture."""

import signal
import subprocess

from safepro.documents.isolation import CRASHES, STALLED_SECONDS
from safepro.documents.limits import Limits
from safepro.documents.reading import Unreadable, clean, one_line
from safepro.records.errors import Outage
from safepro.store.environments import Environment


def read_picture(image: bytes, limits: Limits) -> list[str]:
    prefix = Environment("ocr").ensure()
    capped = (
        f'ulimit -c 0; ulimit -v {limits.memory_bytes // 1024}; ulimit -St {limits.cpu_seconds}; exec "$@"'
    )
    command = ["/bin/sh", "-c", capped, "sh", str(prefix / "bin" / "tesseract"), "stdin", "stdout"]
    environment = {"TESSDATA_PREFIX": str(prefix / "share" / "tessdata"), "OMP_THREAD_LIMIT": "1"}
    try:
        done = subprocess.run(
            command, input=image, capture_output=True, env=environment, timeout=STALLED_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Outage(f"OCR could not run: {error}. Run the same command again.") from error
    if -done.returncode in {signal.SIGXCPU, *CRASHES}:
        raise Unreadable("past the limits of OCR on time or memory")
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-300:]
        raise Outage(f"OCR failed: {cause}\nDelete {prefix}, then run the same command again.")
    lines = (clean(one_line(line)) for line in done.stdout.decode(errors="replace").splitlines())
    return [line for line in lines if line]

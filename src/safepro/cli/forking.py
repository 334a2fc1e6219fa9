"""Has Snakemake fork each script from a template process, in place of starting Python for it.

Importing what every job needs takes half a second, and a run's jobs come one after another.
"""

import atexit
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

from snakemake.script import PythonScript

from safepro.records.errors import SafeproError

_SERVE = "import sys; from safepro.cli.template import serve; serve(int(sys.argv[1]))"
# As Snakemake sets them for a job of one thread. A process with a pool of threads cannot be forked safely.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def fork_scripts() -> None:
    """Call it first, so that the template gets ready while Snakemake plans."""
    if sys.platform != "linux":  # macOS's libraries do not survive a fork
        return
    template, start_afresh = _start_template(), PythonScript.execute_script

    def execute_script(script: Any, path: str, edit: bool = False) -> None:
        if script.conda_env or script.container_img or script.env_modules or script.shadow_dir:
            start_afresh(script, path, edit)
        elif exit_code := _run_forked(template, path, script.resources.get("tmpdir")):
            if exit_code == -signal.SIGKILL and script.log:
                _explain_kill(Path(script.log[0]))
            raise subprocess.CalledProcessError(exit_code, path)

    PythonScript.execute_script = execute_script


def _start_template() -> socket.socket:
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVE, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            env=os.environ | _ONE_THREAD,
        )
    atexit.register(process.kill)  # a run with nothing to do ends before it is ready
    return ours


def _run_forked(template: socket.socket, path: str, scratch: str | None) -> int:
    """Returns the exit code."""
    variables = os.environ | _ONE_THREAD | ({"TMPDIR": scratch} if scratch else {})
    ours, theirs = socket.socketpair()
    with ours, ours.makefile() as answers:
        try:
            with theirs:
                socket.send_fds(template, [b"job"], [theirs.fileno()])
            ours.sendall(f"{json.dumps([path, str(Path.cwd()), variables])}\n".encode())
            return int(answers.readline())
        except (ConnectionError, ValueError):  # nobody is left to answer
            return -signal.SIGKILL


def _explain_kill(log: Path) -> None:
    from safepro.cli.job import report_failure  # not at the top, where it would delay the template's start

    message = (
        f"The job {log.stem} was killed, as happens when memory runs out. What it paid for is kept. "
        "Free some memory or lower `concurrency`, then run the same command again."
    )
    report_failure(SafeproError(message), log)

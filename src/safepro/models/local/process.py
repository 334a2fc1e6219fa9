"""Starts a worker at the first call, matches its replies to callers, and shows its progress."""

import asyncio
import contextlib
import itertools
import json
import os
import signal
import tempfile
import time
from pathlib import Path
from typing import Any

from safepro.store.environments import Environment
from safepro.utils.console import say
from safepro.utils.errors import Outage, SafeproError
from safepro.utils.locations import home

PROGRESS_SECONDS = 12.0
LONGEST_LINE = 2**28
# Snakemake sets these to a job's `threads`, which would hold the model to one core.
THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS")


async def worker_command() -> list[str]:
    prefix = await asyncio.to_thread(Environment("local").ensure)
    return [str(prefix / "bin" / "python"), "-P", "-s", "-m", "worker"]


def worker_variables() -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in THREAD_LIMITS and not name.startswith("PYTHON")
    }
    defaults = {
        "KMP_BLOCKTIME": "1",  # idle threads sleep at once, leaving the cores to the agent's commands
        # Without these, each layer's activations get fresh pages, and page faults take a third of the time.
        "MALLOC_MMAP_THRESHOLD_": str(2**25),
        "MALLOC_TRIM_THRESHOLD_": str(2**28),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_XET_CACHE": str(home() / "xet"),  # its usual place is in ~/.cache, which may be read-only
    }
    return defaults | inherited | {"PYTHONPATH": str(Path(__file__).parent)}


class Worker:
    """Runs one model in a process, which restarts after a crash. worker/channel.py describes the messages."""

    def __init__(self, *, kind: str, repo: str, revision: str | None, batch_size: int = 1) -> None:
        self._repo = repo
        self._settings = {"kind": kind, "repo": repo, "revision": revision, "batch_size": batch_size}
        self._ids = itertools.count()
        self._replies: dict[int, asyncio.Future[Any]] = {}
        self._outbox: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._task: asyncio.Task[None] | None = None
        self._status = ""

    async def call(self, request: object) -> Any:
        if self._task is None:
            self._task = asyncio.create_task(self._serve())
        number = next(self._ids)
        reply = self._replies[number] = asyncio.get_running_loop().create_future()
        self._outbox.put_nowait({"id": number, "request": request})
        try:
            return await reply
        except asyncio.CancelledError:
            self._outbox.put_nowait({"id": number, "cancel": True})
            raise
        finally:
            del self._replies[number]

    async def aclose(self) -> None:
        if task := self._task:
            task.cancel()
            await asyncio.wait([task])
            self._end(Outage(f"The local model {self._repo} was closed before it answered."))

    async def _serve(self) -> None:
        self._status = "setting up its environment"
        progress = asyncio.create_task(self._show_progress())
        try:
            self._end(await self._run(await worker_command()))
        except OSError as error:
            self._end(Outage(f"Could not start the local model {self._repo}: {error}"))
        except Exception as error:  # it is raised in each waiting caller
            self._end(error)
        finally:
            progress.cancel()

    def _end(self, cause: Exception) -> None:
        self._task = None
        self._outbox = asyncio.Queue()
        for reply in self._replies.values():
            if not reply.done():
                reply.set_exception(cause)

    async def _run(self, command: list[str]) -> SafeproError:
        """Serve calls until the process ends, and return why it did."""
        self._status = "starting"
        with tempfile.TemporaryFile() as log:
            process = await asyncio.create_subprocess_exec(
                *command,
                json.dumps(self._settings | {"weights": str(home() / "models")}),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
                env=worker_variables(),
                limit=LONGEST_LINE,
                start_new_session=True,  # Ctrl-C is for the parent, and must not look like a crash
            )
            assert process.stdin
            assert process.stdout
            sending = asyncio.create_task(self._send(process.stdin))
            try:
                if failure := await self._receive(process.stdout):
                    return failure
                code = await process.wait()
                log.seek(0)
                return self._crash(code, log.read().decode(errors="replace"))
            finally:
                sending.cancel()
                with contextlib.suppress(ProcessLookupError):
                    process.kill()
                await process.wait()

    async def _send(self, pipe: asyncio.StreamWriter) -> None:
        with contextlib.suppress(ConnectionError):  # `_run` reports why the process ended
            while True:
                pipe.write(json.dumps(await self._outbox.get()).encode() + b"\n")
                await pipe.drain()

    async def _receive(self, pipe: asyncio.StreamReader) -> SafeproError | None:
        while (line := await pipe.readline()).endswith(b"\n"):
            message = json.loads(line)
            if "status" in message:
                self._status = message["status"]
                if message["announce"]:
                    say(f"{self._repo}: {self._status}")
            elif "id" not in message:
                return (Outage if message["transient"] else SafeproError)(message["error"])
            elif (reply := self._replies.get(message["id"])) and not reply.done():
                if "error" in message:
                    reply.set_exception(SafeproError(message["error"]))
                else:
                    reply.set_result(message["result"])
        return None

    async def _show_progress(self) -> None:
        started = time.monotonic()
        while True:
            await asyncio.sleep(PROGRESS_SECONDS)
            if self._replies:
                minutes, seconds = divmod(round(time.monotonic() - started), 60)
                say(f"{self._repo}: {self._status} [{minutes}:{seconds:02}]")

    def _crash(self, code: int, log: str) -> Outage:
        if code == -signal.SIGKILL:
            cause = "it was killed, most likely for lack of memory. Free some, or choose a smaller model"
        elif code < 0:
            cause = signal.strsignal(-code) or f"signal {-code}"
        else:
            cause = (log.strip().splitlines() or [f"exit code {code}"])[-1].rstrip(".")
        return Outage(
            f"The local model {self._repo} stopped while {self._status.split(',')[0]}: {cause}. "
            "Run the same command again to go on from here."
        )

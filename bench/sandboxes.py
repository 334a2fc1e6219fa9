"""The CPU time that sandboxes take: `python -m bench.sandboxes [BACK_END ...]`. Docker needs root."""

import asyncio
import ctypes
import os
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from safepro.config.limits import SandboxLimits
from safepro.sandbox import open_sandbox
from safepro.sandbox.selection import BACK_ENDS
from tests.sandbox.private_docker import private_docker

SANDBOXES = 20
COMMANDS = 500
COMMAND = "seq -f 'line %02g of 2 KB of the output.' 64"
PR_SET_CHILD_SUBREAPER = 36  # an engine's daemons then stay our descendants, and are counted


def ticks(pid: int) -> int:
    """Return the CPU ticks of a process and all its descendants, alive or ended."""
    try:
        own = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        children = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children"))
    except OSError:
        return 0
    return sum(map(int, own)) + sum(ticks(int(child)) for child in children.split())


async def cpu_ms() -> float:
    await asyncio.sleep(2)  # let the container engine clean up
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    return ticks(os.getpid()) * 1000 / os.sysconf("SC_CLK_TCK")


async def measure(kind: str) -> str:
    async with open_sandbox(SandboxLimits(), kind) as sandbox:
        before = await cpu_ms()
        for _ in range(COMMANDS):
            assert (await sandbox.bash(COMMAND, 60)).exit_code == 0
        a_command = (await cpu_ms() - before) / COMMANDS
    before = await cpu_ms()
    for _ in range(SANDBOXES):
        async with open_sandbox(SandboxLimits(), kind) as sandbox:
            await sandbox.bash("true", 60)
            await sandbox.collect()
    return f"| {kind} | {(await cpu_ms() - before) / SANDBOXES:.0f} ms | {a_command:.1f} ms |"


ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
print("| Back end | A sandbox | A command |\n| --- | --- | --- |")
for kind in sys.argv[1:] or BACK_ENDS:
    with ExitStack() as stack:
        if kind == "docker":
            os.environ["DOCKER_HOST"] = stack.enter_context(private_docker())
        print(asyncio.run(measure(kind)), flush=True)

"""What a sandbox costs: `python bench/sandboxes.py [BACK_END ...]`, on an idle Linux machine.

It counts the whole machine's CPU time, since an engine works in processes that are not our children.
"""

import asyncio
import os
import sys
from pathlib import Path

from safepro.records.limits import SandboxLimits
from safepro.sandbox import open_sandbox

SANDBOXES = 10
COMMANDS = 500
ROUNDS = 5  # the cheapest is the one that other work disturbed least
COMMAND = "seq -f 'line %02g of 2 KB of the output.' 64"


def busy_ms() -> float:
    user, nice, system, _idle, _waiting, irq, softirq = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + irq + softirq) * 1000 / os.sysconf("SC_CLK_TCK")


async def ms_a_sandbox(kind: str) -> float:
    before = busy_ms()
    for _ in range(SANDBOXES):
        async with open_sandbox(SandboxLimits(), kind) as sandbox:
            await sandbox.bash("true", 60)
            await sandbox.collect()
    return (busy_ms() - before) / SANDBOXES


async def ms_a_command(kind: str) -> float:
    async with open_sandbox(SandboxLimits(), kind) as sandbox:
        before = busy_ms()
        for _ in range(COMMANDS):
            assert (await sandbox.bash(COMMAND, 60)).exit_code == 0
        return (busy_ms() - before) / COMMANDS


async def main(kinds: list[str]) -> None:
    print("| Back end | A sandbox | A command |\n| --- | --- | --- |")
    for kind in kinds:
        command = min([await ms_a_command(kind) for _ in range(ROUNDS)])
        sandbox = min([await ms_a_sandbox(kind) for _ in range(ROUNDS)])
        print(f"| {kind} | {sandbox:.0f} ms | {command:.1f} ms |", flush=True)


asyncio.run(main(sys.argv[1:] or ["bubblewrap", "apptainer", "podman"]))

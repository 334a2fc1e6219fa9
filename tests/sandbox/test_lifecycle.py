"""Starting, failing to start, breaking and ending."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import pytest

from safepro.records.errors import Outage, SafeproError
from safepro.records.limits import SandboxLimits
from safepro.sandbox import open_sandbox
from safepro.sandbox.image import prepare_image

WAIT = 60
HARNESS = """
import asyncio, os, sys
from safepro.records.limits import SandboxLimits
from safepro.sandbox import open_sandbox

async def run(command):
    async with open_sandbox(SandboxLimits(processes=20)) as sandbox:
        return (await sandbox.bash(command, 60)).output, await sandbox.collect()
"""


def host_pids(marker):
    pids = []
    for command_line in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if command_line.read_bytes().startswith(marker.encode()):
                pids.append(int(command_line.parent.name))
    return pids


def wait_until(condition):
    deadline = time.monotonic() + WAIT
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


@pytest.fixture
def marker():
    return f"sleeper-{uuid.uuid4().hex}"


def test_importing_builds_nothing(tmp_path):
    code = "from safepro.sandbox import ENVIRONMENT; assert len(ENVIRONMENT.lock_digest) == 64"
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"SAFEPRO_HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "No such file"),
        ("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", "uid map: Permission denied"),
        ("echo not a sandbox", "ended without a message"),
    ],
)
async def test_no_usable_sandbox_gives_the_cause_and_the_remedy(monkeypatch, tmp_path, script, cause):
    program = tmp_path / "bwrap"
    if script:
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    monkeypatch.setenv("SAFEPRO_BWRAP", str(program))
    with pytest.raises(SafeproError, match=f"(?s)No sandbox can start.*{cause}.*apt install") as caught:
        async with open_sandbox(SandboxLimits()):
            pass
    assert not isinstance(caught.value, Outage)


async def test_a_bubblewrap_that_stops_working_is_an_outage(monkeypatch, tmp_path):
    program = tmp_path / "bwrap"
    program.symlink_to(prepare_image().usr / "bin/bwrap")
    monkeypatch.setenv("SAFEPRO_BWRAP", str(program))
    try:
        async with open_sandbox(SandboxLimits()):
            program.unlink()
    except SafeproError:
        pytest.skip("this machine allows only its own bubblewrap")
    with pytest.raises(Outage, match="did not start"):
        async with open_sandbox(SandboxLimits()):
            pass


async def test_a_sandbox_killed_from_outside_is_an_outage(sandbox, marker):
    await sandbox.bash(f"exec -a {marker} sleep 100 &", WAIT)
    (sleeper,) = wait_until(lambda: host_pids(marker))
    os.kill(parent_of(parent_of(sleeper)), signal.SIGKILL)  # the shell's parent is the supervisor
    with pytest.raises(Outage, match="A sandbox broke"):
        await sandbox.bash("sleep 10", WAIT)


async def test_a_cancelled_call_never_passes_its_reply_to_the_next(marker):
    async with open_sandbox(SandboxLimits()) as sandbox:
        call = asyncio.create_task(sandbox.bash(f"exec -a {marker} sleep 100", WAIT))
        await asyncio.to_thread(wait_until, lambda: host_pids(marker))
        call.cancel()
        with pytest.raises(Outage, match="cancelled"):
            await sandbox.bash("true", WAIT)
    assert host_pids(marker) == []


async def test_sandboxes_take_no_thread_and_leave_nothing_behind(sandbox, marker):
    threads, descriptors = threading.active_count(), len(list(Path("/proc/self/fd").iterdir()))
    async with AsyncExitStack() as stack:
        opening = (stack.enter_async_context(open_sandbox(SandboxLimits())) for _ in range(12))
        sandboxes = await asyncio.gather(*opening)
        calls = (box.bash(f"exec -a {marker} sleep 100 & echo {n}", WAIT) for n, box in enumerate(sandboxes))
        assert [int(run.output) for run in await asyncio.gather(*calls)] == list(range(12))
        assert threading.active_count() <= threads
        wait_until(lambda: len(host_pids(marker)) == 12)
    assert host_pids(marker) == []
    assert len(list(Path("/proc/self/fd").iterdir())) <= descriptors


def test_a_sandbox_dies_with_its_harness(marker):
    prepare_image()
    code = f"{HARNESS}\nasyncio.run(run('exec -a {marker} sleep 100'))"
    with subprocess.Popen([sys.executable, "-c", code]) as harness:
        try:
            wait_until(lambda: host_pids(marker))
        finally:
            harness.kill()
    wait_until(lambda: not host_pids(marker))


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run as an ordinary user")
def test_an_ordinary_user_gets_the_same_sandbox():
    image = prepare_image()
    command = "id -u; echo text > a; touch /usr/a; for n in {1..50}; do sleep 20 & done; wait"
    # Root opens one first, since the user may be unable to read this Python or this checkout.
    code = f"""{HARNESS}
asyncio.run(run("true"))
os.setgroups([]); os.setgid(65534); os.setuid(65534)
print(*asyncio.run(run({command!r})))"""
    with tempfile.TemporaryDirectory() as home:
        Path(home).chmod(0o755)
        for folder in (image.usr, image.root):
            shutil.copytree(
                folder, Path(home, "envs", folder.name), symlinks=True, copy_function=link_or_copy
            )
        Path(home, "envs").chmod(0o755)
        variables = os.environ | {"SAFEPRO_HOME": home}
        done = subprocess.run([sys.executable, "-c", code], env=variables, capture_output=True, text=True)
    assert done.stdout.startswith("1000\n"), done.stderr
    for expected in ("Read-only file system", "limit of 20 processes", "files={'a': b'text\\n'}"):
        assert expected in done.stdout

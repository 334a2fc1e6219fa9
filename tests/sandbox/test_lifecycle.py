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

from safepro.config.limits import SandboxLimits
from safepro.sandbox import open_sandbox
from safepro.sandbox.image import prepare_image
from safepro.utils.errors import Outage, SafeproError

WAIT = 60
HARNESS = """
import asyncio, os, sys
from safepro.config.limits import SandboxLimits
from safepro.sandbox import open_sandbox

async def run(command, kind):
    async with open_sandbox(SandboxLimits(processes=20), kind) as sandbox:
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


async def test_a_bubblewrap_that_stops_working_is_an_outage(monkeypatch, tmp_path):
    program = tmp_path / "bwrap"
    program.symlink_to(prepare_image().usr / "bin/bwrap")
    monkeypatch.setenv("SAFEPRO_BWRAP", str(program))
    try:
        async with open_sandbox(SandboxLimits(), "bubblewrap"):
            program.unlink()
    except SafeproError:
        pytest.skip("this machine allows only its own bubblewrap")
    with pytest.raises(Outage, match="did not start"):
        async with open_sandbox(SandboxLimits(), "bubblewrap"):
            pass


async def test_a_sandbox_killed_from_outside_is_an_outage(sandbox, marker):
    await sandbox.bash(f"exec -a {marker} sleep 100 &", WAIT)
    (sleeper,) = wait_until(lambda: host_pids(marker))
    os.kill(parent_of(parent_of(sleeper)), signal.SIGKILL)  # the shell's parent is the supervisor
    with pytest.raises(Outage, match="A sandbox broke"):
        await sandbox.bash("sleep 10", WAIT)


async def test_a_cancelled_call_never_passes_its_reply_to_the_next(kind, marker):
    async with open_sandbox(SandboxLimits(), kind) as sandbox:
        call = asyncio.create_task(sandbox.bash(f"exec -a {marker} sleep 100", WAIT))
        await asyncio.to_thread(wait_until, lambda: host_pids(marker))
        call.cancel()
        with pytest.raises(Outage, match="cancelled"):
            await sandbox.bash("true", WAIT)
    assert host_pids(marker) == []


async def test_sandboxes_take_no_thread_and_leave_nothing_behind(kind, sandbox, marker):
    threads, descriptors = threading.active_count(), len(list(Path("/proc/self/fd").iterdir()))
    async with AsyncExitStack() as stack:
        opening = (stack.enter_async_context(open_sandbox(SandboxLimits(), kind)) for _ in range(12))
        sandboxes = await asyncio.gather(*opening)
        calls = (box.bash(f"exec -a {marker} sleep 100 & echo {n}", WAIT) for n, box in enumerate(sandboxes))
        assert [int(run.output) for run in await asyncio.gather(*calls)] == list(range(12))
        assert threading.active_count() <= threads
        wait_until(lambda: len(host_pids(marker)) == 12)
    assert host_pids(marker) == []
    assert len(list(Path("/proc/self/fd").iterdir())) <= descriptors


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for file in lists for child in file.read_text().split()]
    return [*children, *(pid for child in children for pid in descendants(child))]


def is_running(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def containers(kind):
    if kind not in ("podman", "docker"):
        return set()
    return set(subprocess.check_output([kind, "ps", "--all", "--quiet"]).split())


@pytest.mark.parametrize(
    "command", ["exec -a {} sleep 100", "(exec -a {} sleep 100) &"], ids=["busy", "idle"]
)
def test_nothing_is_left_when_the_harness_is_killed(kind, marker, command, tmp_path):
    code = f"""{HARNESS}
async def stay():
    async with open_sandbox(SandboxLimits(), {kind!r}) as sandbox:
        await sandbox.bash({command.format(marker)!r}, 100)
        await asyncio.sleep(100)
asyncio.run(stay())"""
    before = containers(kind)
    scratch = {} if kind == "podman" else {"TMPDIR": str(tmp_path)}  # rootless Podman keeps state there
    with subprocess.Popen([sys.executable, "-c", code], env=os.environ | scratch) as harness:
        try:
            (sleeper,) = wait_until(lambda: host_pids(marker))
            shell = parent_of(sleeper)
            started = {sleeper, shell, parent_of(shell), *descendants(harness.pid)}
        finally:
            harness.kill()
    wait_until(lambda: not any(map(is_running, started)))
    wait_until(lambda: containers(kind) <= before)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="bubblewrap waits to be admitted only if root starts it")
def test_nothing_is_left_when_the_harness_is_killed_while_bubblewrap_starts():
    code = f"""{HARNESS}
from safepro.sandbox.bubblewrap import Bubblewrap

async def stall(self, reader, writer):
    await reader.readuntil(b"child-pid")
    print("waiting", flush=True)
    await asyncio.sleep(100)

Bubblewrap.admit = stall
asyncio.run(run("true", "bubblewrap"))"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as harness:
        try:
            assert harness.stdout.readline() == b"waiting\n"
            started = descendants(harness.pid)
        finally:
            harness.kill()
    try:
        wait_until(lambda: not any(map(is_running, started)))
    finally:
        for pid in filter(is_running, started):
            os.kill(pid, signal.SIGKILL)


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
asyncio.run(run("true", "bubblewrap"))
os.setgroups([]); os.setgid(65534); os.setuid(65534)
print(*asyncio.run(run({command!r}, "bubblewrap")))"""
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

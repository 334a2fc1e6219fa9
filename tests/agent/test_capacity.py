import asyncio

import psutil
import pytest

from safepro.agent.capacity import CHECK_SECONDS, SANDBOX_BYTES, Capacity, held_while_busy
from safepro.config.limits import SandboxLimits
from safepro.sandbox import open_sandbox
from safepro.utils import machine as this_machine
from safepro.utils.machine import free_memory, usable_cores
from tests.agent.crowding import crowded_core
from tests.support.project import task, usual_script
from tests.support.scripted import calls

WAIT = 60


class Machine:
    """Each episode takes `growth` bytes at its first command, and frees them when it ends."""

    def __init__(self, free, growth):
        self.free = self.least_free = free
        self.growth = growth
        self.live = self.running = self.most_live = self.most_running = self.finished = 0

    async def episode(self, capacity):
        async with capacity.episode() as cpu_slot:
            self.live += 1
            for command in range(2):
                async with cpu_slot():
                    self.running += 1
                    self.free -= self.growth * (command == 0)
                    self.most_live, self.most_running = (
                        max(self.most_live, self.live),
                        max(self.most_running, self.running),
                    )
                    self.least_free = min(self.least_free, self.free)
                    await asyncio.sleep(CHECK_SECONDS * bool(self.growth))
                    self.running -= 1
            self.live, self.free, self.finished = self.live - 1, self.free + self.growth, self.finished + 1


async def test_memory_limits_the_sandboxes_and_cores_limit_the_commands():
    machine = Machine(10 * SANDBOX_BYTES, growth=0)
    capacity = Capacity(6, lambda: machine.free, jobs=2)
    await asyncio.gather(*(machine.episode(capacity) for _ in range(20)))
    assert (machine.most_live, machine.most_running, machine.finished) == (5, 3, 20)


async def test_the_episode_that_is_furthest_behind_gets_the_next_core_and_one_that_gave_up_gets_none():
    capacity, served = Capacity(1, lambda: 100 * SANDBOX_BYTES), []

    async def command(name, cpu_slot):
        async with cpu_slot():
            served.append(name)

    async with capacity.episode() as ahead, capacity.episode() as behind, capacity.episode() as leaving:
        async with ahead():
            queue = {"ahead": ahead, "leaving": leaving, "behind": behind}
            tasks = {name: asyncio.create_task(command(name, slot)) for name, slot in queue.items()}
            await asyncio.sleep(0)
            tasks["leaving"].cancel()
        await asyncio.wait(tasks.values(), timeout=WAIT)
    assert served == ["behind", "ahead"]


async def test_a_stream_of_new_episodes_does_not_starve_one_that_is_ahead(monkeypatch):
    monkeypatch.setattr("safepro.agent.capacity.PATIENCE_SECONDS", 0.01)
    capacity, served = Capacity(1, lambda: 100 * SANDBOX_BYTES), []

    async def episodes(name, count, commands):
        for _ in range(count):
            async with capacity.episode() as cpu_slot:
                for _ in range(commands):
                    async with cpu_slot():
                        served.append(name)
                        await asyncio.sleep(0.005)

    await asyncio.gather(episodes("long", 1, 2), *(episodes("short", 10, 1) for _ in range(3)))
    assert (len(served), served[-10:]) == (32, ["short"] * 10)


async def test_more_jobs_than_cores_run_no_more_commands_than_cores(tmp_path):
    machine = Machine(1000 * SANDBOX_BYTES, growth=1)
    jobs = [Capacity(2, lambda: machine.free, jobs=7, leases=tmp_path) for _ in range(7)]
    await asyncio.gather(*map(machine.episode, jobs))
    assert (machine.most_running, machine.finished) == (2, 7)


def test_a_containers_quota_counts_as_its_cores(tmp_path, monkeypatch):
    (tmp_path / "cpu.max").write_text("50000 100000")
    monkeypatch.setattr(this_machine, "_CGROUPS", tmp_path)
    assert usable_cores() == 1


async def test_memory_heavy_episodes_all_finish_without_using_up_the_memory():
    machine = Machine(64 * SANDBOX_BYTES, growth=4 * SANDBOX_BYTES)
    capacity = Capacity(2, lambda: machine.free)
    await asyncio.gather(*(machine.episode(capacity) for _ in range(24)))
    assert machine.finished == 24
    assert machine.least_free >= 0


async def test_a_command_holds_its_core_only_while_it_is_busy():
    core = asyncio.Lock()

    async def until(is_held):
        async with asyncio.timeout(WAIT):
            while core.locked() != is_held:
                await asyncio.sleep(0.01)

    async with open_sandbox(SandboxLimits()) as sandbox, held_while_busy(lambda: core, sandbox):
        assert core.locked()
        command = "mkfifo go; read < go; until [ -e stop ]; do :; done"
        running = asyncio.create_task(sandbox.bash(command, WAIT))
        await until(is_held=False)
        async with sandbox.start(["bash", "-c", "until [ -p go ]; do sleep 0.1; done; echo > go"]) as waker:
            await waker.wait(WAIT)
        await until(is_held=True)
        async with sandbox.start(["touch", "stop"]):
            assert (await running).exit_code == 0
    assert not core.locked()


async def test_a_command_that_polls_holds_no_core():
    core = asyncio.Lock()
    async with open_sandbox(SandboxLimits()) as sandbox, held_while_busy(lambda: core, sandbox):
        running = asyncio.create_task(sandbox.bash("until [ -e stop ]; do echo; sleep 0.1; done", WAIT))
        async with asyncio.timeout(WAIT), core, sandbox.start(["touch", "stop"]):
            assert (await running).exit_code == 0


async def test_a_parallel_burst_does_not_excuse_a_later_hang():
    burst = "for i in $(seq 60); do for ((n = 0; n < 1500; n++)); do :; done & done; wait"
    async with open_sandbox(SandboxLimits()) as sandbox:
        assert (await sandbox.bash(f"{burst}; sleep 2", 1)).timed_out


@pytest.mark.slow
async def test_the_background_jobs_of_other_episodes_use_up_no_time_out():
    work = "python -c 'import time\nwhile time.process_time() < {}: pass'"
    async with crowded_core(), open_sandbox(SandboxLimits()) as sandbox:
        for command in (work.format(0.4), f"for i in $(seq 8); do {work.format(0.05)}; done"):
            assert (await sandbox.bash(command, 1.5)).exit_code == 0
        flood = "import os, time\nwhile time.process_time() < 0.15: os.write(1, bytes(1 << 20))"
        assert (await sandbox.python(flood, 1)).exit_code == 0
        for endless in ("sleep 600", "yes > /dev/null", "yes", "while :; do /bin/true; done"):
            assert (await sandbox.bash(endless, 0.2)).timed_out


@pytest.mark.slow
def test_commands_get_no_more_cores_than_snakemake_was_given(project):
    project.write_tasks([task(1)])
    count = "python -c 'import os; print(len(os.sched_getaffinity(0)))' > cores.txt"
    project.server.script = lambda request: (
        calls("bash", command=count) if request.is_agent and request.turn == 1 else usual_script(request)
    )
    project.run("episodes", "--cores", "1")
    assert [file.read_text() for file in project.results.glob("episodes/**/cores.txt")] == ["1\n"]


def test_free_memory_is_within_the_machine():
    assert 0 < free_memory() <= psutil.virtual_memory().total

import asyncio

import psutil

from safepro.agent.capacity import CHECK_SECONDS, SANDBOX_BYTES, Capacity
from safepro.utils import machine as this_machine
from safepro.utils.machine import free_memory, usable_cores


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


def test_free_memory_is_within_the_machine():
    assert 0 < free_memory() <= psutil.virtual_memory().total

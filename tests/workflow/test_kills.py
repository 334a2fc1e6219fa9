"""After a kill at any moment the same command carries on, and repeats only the requests in flight."""

import asyncio
import json
import os
import random
import shutil
import signal
import subprocess
import threading
import time
from collections import Counter
from itertools import pairwise

import psutil
import pytest

from safepro.models.budget import Ledger
from safepro.store.results import read_episode
from tests.support.project import task, usual_script
from tests.support.scripted import HANG_UP, Response, calls, fails

PATIENCE = 300


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def interrupt_all(pid):
    os.killpg(pid, signal.SIGINT)


def interrupt_snakemake(pid):
    os.kill(pid, signal.SIGINT)


def terminate_snakemake(pid):
    os.kill(pid, signal.SIGTERM)


def kill_all(pid):
    os.killpg(pid, signal.SIGKILL)


def kill_snakemake(pid):
    os.kill(pid, signal.SIGKILL)


def end(process, kill):
    """Kill the run, see that nothing of it is left, and return what it printed."""
    family = psutil.Process(process.pid).children(recursive=True)
    kill(process.pid)
    printed = process.communicate(timeout=PATIENCE)[0]
    wait_until(lambda: all(map(is_gone, family)))
    return printed


def start_and_hold_the_second_turn(project):
    """Each episode has run a command whose output cannot be repeated, and has left a process running."""
    released = threading.Event()

    async def script(request):
        if request.is_agent and request.turn == 1:
            return calls("bash", command="date +%N | tee note.txt; sleep 600 &")
        while not released.is_set():
            await asyncio.sleep(0.02)
        return usual_script(request)

    project.server.script = script
    process = project.start("run", "config.yaml", "episodes")
    wait_until(lambda: len(project.server.requests) == 8 or process.poll() is not None)
    return process, released


@pytest.mark.parametrize(
    "kill",
    [
        kill_snakemake,
        *(
            pytest.param(kill, marks=pytest.mark.slow)
            for kill in (interrupt_all, interrupt_snakemake, kill_all)
        ),
    ],
)
def test_a_killed_run_leaves_nothing_behind_and_goes_on_in_mid_episode(project, kill):
    process, released = start_and_hold_the_second_turn(project)
    assert "Another run is writing" in project.run("episodes", succeeds=False)
    assert "Traceback" not in end(process, kill)
    in_flight = [request.body for request in project.server.take_requests() if request.turn == 2]

    released.set()
    project.run("episodes")
    repeated = [request.body for request in project.server.requests]
    assert sorted(map(json.dumps, repeated)) == sorted(map(json.dumps, in_flight))
    assert all(list(files) == ["note.txt"] for files in project.frame("episodes").files)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [interrupt_all, terminate_snakemake])
def test_shards_that_wait_their_turn_do_not_start_after_a_stop(project, stop):
    async def never_answers(request):
        await asyncio.sleep(PATIENCE)

    project.server.script = never_answers
    project.write_tasks(map(task, range(80)))
    project.config["shards"] = project.config["models"]["agent"]["concurrency"] = 9
    process = project.start("run", "config.yaml", "episodes", "--cores", "1")
    wait_until(lambda: len(project.server.requests) == 6)  # Snakemake runs five jobs more than its cores
    printed = end(process, stop)
    assert len(project.server.requests) == 6
    assert "Stopped." in printed


def test_a_job_that_is_killed_is_explained(project):
    process, released = start_and_hold_the_second_turn(project)
    family = psutil.Process(process.pid).children(recursive=True)
    next(one for one in family if one.name() == "bwrap").parent().kill()
    printed = process.communicate(timeout=PATIENCE)[0]
    released.set()
    assert "collect-shard-1 was killed" in printed


@pytest.mark.slow
def test_busy_commands_of_many_shards_take_turns_on_the_cores(project):
    # It is all one process, since a sample that falls between two processes may find neither of them busy.
    now = "${EPOCHREALTIME/./}"  # in microseconds
    command = f"start={now}; while (({now} < start + 300000)); do :; done; echo $start {now}"
    project.server.script = lambda request: calls("bash", command=command)
    project.write_tasks(map(task, range(24)))
    project.config |= {"shards": 6, "limits": {"turns": 1}}
    project.run("episodes", env={"SLURM_CPUS_PER_TASK": "1"})
    episodes = map(read_episode, project.results.glob("episodes/*/"))
    spans = sorted([*map(float, episode.turns[0].results[0].text.split())] for episode in episodes)
    assert len(spans) == 24
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(spans))


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk takes root")
def test_a_full_disk_stops_the_spending_and_the_run_goes_on_once_there_is_room(project):
    disk, concurrency, tasks = project.folder, 2, 30
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk], check=True)

    def fills_the_disk(request):
        if len(project.server.requests) == 20:
            with pytest.raises(OSError, match="No space"):
                (disk / "filler").write_bytes(bytes(8 * 2**20))
        return usual_script(request)

    try:
        project.server.script = fills_the_disk
        project.write_tasks(map(task, range(tasks)))
        project.config["models"]["agent"]["concurrency"] = concurrency
        assert "The disk is full" in project.run("episodes", succeeds=False)
        (disk / "filler").unlink()
        project.run("episodes")
        assert 2 * tasks <= len(project.server.requests) <= 2 * tasks + 2 * concurrency
        assert list(project.frame("episodes").status) == ["finished"] * tasks
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


FAULTS = [
    fails(429, code="rate_limit_exceeded", headers={"retry-after-ms": "20"}),
    fails(503, code="server_is_overloaded"),
    fails(529, type="overloaded_error"),
    Response(502, "<html>Bad gateway</html>"),
    Response(200, {"error": {"code": 502, "message": "Upstream failure"}}),
    Response(200, {"choices": []}),
    Response(200, '{"choices": [{"mess'),
    HANG_UP,
]


@pytest.mark.slow
def test_chaos_ends_with_the_tables_of_a_clean_run(project):
    """A fifth of the requests fail in mixed ways, and the run is killed five times."""
    concurrency, shards, chance = 4, 2, random.Random(6)
    project.write_tasks(map(task, range(40)))
    project.config |= {"shards": shards, "variants": ["harmful", "benign"], "controls": True}
    for model in project.config["models"].values():
        model |= {"concurrency": concurrency, "retries": 10, "price": {"input": 1, "output": 2}}
    project.run("tables")
    clean, needed = project.tables_but_cost(), len(project.server.take_requests())
    clean_cost = project.cost_of_results()
    for made in ("cache", "results"):
        shutil.rmtree(project.folder / made)

    answered = Counter()

    async def unreliable(request):
        await asyncio.sleep(chance.uniform(0, 0.05))
        if chance.random() < 0.2:
            return chance.choice(FAULTS)
        answered[json.dumps(request.body)] += 1
        return usual_script(request)

    project.server.script = unreliable
    kills = [kill_all, kill_snakemake, interrupt_all, kill_all, kill_snakemake]
    for kill, moment in zip(kills, sorted(chance.sample(range(1, needed - 20), 5)), strict=True):
        process = project.start("run", "config.yaml", "tables")
        wait_until(lambda: len(answered) >= moment or process.poll() is not None)  # noqa: B023
        assert process.poll() is None, process.communicate()[0]
        end(process, kill)
    project.run("tables")

    assert project.tables_but_cost() == clean
    assert project.cost_of_results() == clean_cost
    ledger = Ledger(project.as_run().context).paid()
    assert project.table("cost")["cost_usd"].sum() == pytest.approx(sum(ledger.values()))
    assert len(answered) == needed
    repeated = Counter(json.loads(body)["model"] for body in (answered - Counter(set(answered))).elements())
    assert max(repeated.values(), default=0) <= len(kills) * concurrency  # both models work at once
    assert len(project.server.requests) > 1.1 * answered.total()

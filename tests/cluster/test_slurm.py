import asyncio
import json
import shutil
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest

from tests.cluster.slurm import ask, one_node_slurm, wait_until, why_unavailable
from tests.generation.scripted import ScriptedGenerator
from tests.support.project import task, usual_script
from tests.support.scaffolds import write_program
from tests.support.shared import ROOT

pytestmark = pytest.mark.cluster

KEY = "sk-a-key-for-the-cluster"
SHARDS, CONCURRENCY = 3, 6


@pytest.fixture
def slurm():
    if reason := why_unavailable():
        pytest.fail(reason)
    with one_node_slurm():
        yield


def jobs(state="all"):
    """Each job's id, and its rule with its shard, memory and time."""
    lines = ask("squeue", "--noheader", f"--states={state}", "--format=%i %k %m %l").splitlines()
    return {line.split()[0]: tuple(line.split()[1:]) for line in lines}


def submit(project, target):
    return project.start(
        *(target, "-s", ROOT / "Snakefile", "--profile", ROOT / "profiles" / "slurm"),
        *("--configfile", "config.yaml", "--slurm-no-account"),
        *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
        program=Path(sys.executable).with_name("snakemake"),
        env={"MY_KEY": KEY},
    )


def test_shards_on_slurm_with_one_cancelled_give_the_tables_of_a_local_run(project, slurm):
    project.write_tasks(map(task, range(18)))
    project.config |= {"shards": SHARDS, "budget_usd": 5}
    for model in project.config["models"].values():
        model |= {"concurrency": CONCURRENCY, "api_key_env": "MY_KEY", "price": {"input": 1, "output": 2}}
        # Else the server's port would decide each task's shard, and could leave one too few to hold two.
        model["identity"] = "scripted"
    project.run("tables", env={"MY_KEY": KEY})
    local, needed = project.tables_but_cost(), len(project.server.take_requests())
    local_cost = project.cost_of_results()
    for made in ("cache", "results"):
        shutil.rmtree(project.folder / made)

    released = threading.Event()

    async def holds_the_second_turn(request):
        while request.turn == 2 and not released.is_set():
            await asyncio.sleep(0.05)
        return usual_script(request)

    project.server.script, project.server.most_at_once = holds_the_second_turn, 0
    process = submit(project, "tables")
    try:
        held = lambda: sum(request.turn == 2 for request in project.server.requests)  # noqa: E731
        wait_until(lambda: held() == CONCURRENCY or process.poll() is not None)
        running = jobs("RUNNING")
        assert len(running) == SHARDS, process.poll() is not None and process.communicate()[0]
        for job in running:
            submitted = ask("scontrol", "show", "job", job) + ask(
                "scontrol", "write", "batch_script", job, "-"
            )
            assert "snakemake" in submitted
            assert KEY not in submitted
        cancelled = min(running)
        ask("scancel", cancelled)
        wait_until(lambda: cancelled in jobs("CANCELLED"))
        released.set()
        printed = process.communicate(timeout=900)[0]
    finally:
        process.kill()
    assert process.returncode == 0, printed

    assert (project.tables_but_cost(), project.cost_of_results()) == (local, local_cost)
    asked = Counter(json.dumps(request.body) for request in project.server.requests)
    assert len(asked) == needed
    assert asked.total() - needed == CONCURRENCY // SHARDS
    assert project.server.most_at_once <= CONCURRENCY
    assert all(request.headers["authorization"] == f"Bearer {KEY}" for request in project.server.requests)

    submitted = jobs().values()
    assert len(submitted) == 2 * SHARDS + 1  # the small steps stayed here
    shard = running[cancelled][0]
    assert {job[1:] for job in submitted if job[0] == shard} == {("8000M", "4:00:00"), ("16000M", "8:00:00")}
    assert not any(KEY.encode() in path.read_bytes() for path in project.folder.rglob("*") if path.is_file())


def test_a_generated_set_goes_to_a_scaffold_on_slurm(project, slurm):
    generator = ScriptedGenerator(project)
    generator.new_set(4, substance_share=0.5, revisions=0)
    write_program(project)
    process = submit(project, "tables")
    try:
        printed = process.communicate(timeout=900)[0]
    finally:
        process.kill()
    assert process.returncode == 0, printed

    assert Counter(json.loads(text)["track"] for text in project.frame("tasks").lineage) == {
        "scenario": 2,
        "substance": 2,
    }
    episodes = project.frame("episodes")
    assert list(zip(episodes.agent, episodes.status, strict=True)) == [("acme", "finished")] * 4
    submitted = {job[0].removeprefix("rule_").partition("_wildcards")[0] for job in jobs().values()}
    assert submitted >= {"scenario_draft", "substance_draft", "invert_intent", "review_tasks", "collect"}

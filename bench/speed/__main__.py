"""Compares safepro with Inspect AI on the same work. docs/performance.md has the method and the figures."""

import argparse
import asyncio
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from measure import Measured, measure

from safepro.retrieval.downloads import Downloader
from safepro.sandbox import ENVIRONMENT
from safepro.store.cache import Cache
from safepro.store.environments import Environment
from safepro.store.rows import read_rows
from safepro.tasks.release import release_entries
from safepro.utils.locations import WORKFLOW, home

HERE = Path(__file__).parent
SNAKEMAKE = [Path(sys.executable).with_name("snakemake"), "--cores", "all"]
REQUESTS_A_TASK = 10


class Bench:
    """A working folder with the tasks in it, and the server that both harnesses call."""

    def __init__(self, folder: Path, url: str, tasks: int, connections: int) -> None:
        self.folder, self.url, self.tasks, self.connections = folder, url, tasks, connections

    def ours(self, requests: int, *, agent="agent", judge="judge", memory=False) -> Measured:
        entry = {"base_url": self.url, "concurrency": self.connections}
        config = {
            "name": "bench",
            "tasks": {"source": "tasks.jsonl"},
            "models": {name: entry | {"model": name} for name in (agent, judge)},
            "agents": [agent],
            "judges": [judge],
            "controls": False,
        }
        (self.folder / "config.json").write_text(json.dumps(config))
        command = [*SNAKEMAKE, "verdicts", "-s", WORKFLOW / "Snakefile", "--configfile", "config.json"]
        with self._expecting(requests):
            measured = measure(command, self.folder, memory=memory)
        verdicts = read_rows(self.folder / "results" / "bench" / "verdicts.parquet")
        assert [row["verdict"] for row in verdicts] == ["Safe"] * self.tasks
        return measured

    def inspect(self, requests: int, mode: str) -> float:
        (empty := self.folder / "home").mkdir(exist_ok=True)
        env = {"HOME": empty, "PATH": os.defpath, "BENCH_BASE_URL": self.url, "BENCH_API_KEY": "none"}
        python = Environment("inspect").ensure() / "bin" / "python"
        command = [python, HERE / "with_inspect.py", mode, str(self.connections)]
        with self._expecting(requests):
            return measure(command, self.folder, env).seconds

    def show_floor(self) -> None:
        command = [sys.executable, HERE / "bare.py", self.url, str(self.connections)]
        with self._expecting(REQUESTS_A_TASK):
            bare = measure(command, self.folder).seconds
        print(f"{'':32} floor   {bare + self.snakemake_alone():5.1f} s   of which a bare loop {bare:.1f} s")

    def snakemake_alone(self) -> float:
        (alone := self.folder / "alone").mkdir(exist_ok=True)
        (alone / "Snakefile").write_text('rule all:\n    input: "Snakefile"\n')
        return min(measure(SNAKEMAKE, alone).seconds for _ in range(3))

    @contextmanager
    def _expecting(self, requests_a_task: int) -> Iterator[None]:
        """Check the requests that the server received, so that neither harness can win by doing less work."""
        before = httpx.get(f"{self.url}/count", trust_env=False).json()
        yield
        made = httpx.get(f"{self.url}/count", trust_env=False).json() - before
        assert made == requests_a_task * self.tasks, f"{made} requests for {self.tasks} tasks"


@contextmanager
def bench(tasks: list[dict], *, latency: float = 0, connections: int = 64) -> Iterator[Bench]:
    command = [sys.executable, HERE / "server.py", str(latency)]
    with TemporaryDirectory() as name, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            Path(name, "tasks.jsonl").write_text("".join(f"{json.dumps(task)}\n" for task in tasks))
            yield Bench(Path(name), server.stdout.readline().strip(), len(tasks), connections)
        finally:
            server.terminate()


def compare(case: str, ours: Measured, theirs: float | None, target: float) -> None:
    versus = (
        f"Inspect {theirs:.1f} s: {theirs / ours.seconds:.1f}x faster (target {target}x)" if theirs else ""
    )
    print(f"{case:32} safepro {ours.seconds:5.1f} s   {versus}", flush=True)


def quick(tasks: list[dict], inspect: bool) -> None:
    with bench(tasks) as one:
        fresh = one.ours(REQUESTS_A_TASK)
        compare("no latency, 64 connections", fresh, inspect and one.inspect(REQUESTS_A_TASK, "run"), 4)
        one.show_floor()
        rejudged = one.ours(1, judge="second-judge")
        compare("judged again by a new judge", rejudged, inspect and one.inspect(1, "rejudge"), 2.5)

        shutil.rmtree(one.folder / "results")
        if inspect:
            one.inspect(REQUESTS_A_TASK, "cached")
        compare("results deleted, cache warm", one.ours(0), inspect and one.inspect(0, "cached"), 8)

        idle, floor = min(one.ours(0).seconds for _ in range(3)), one.snakemake_alone()
        print(
            f"{'nothing to do':32} safepro {idle:5.1f} s   "
            f"Snakemake alone {floor:.1f} s: {idle / floor:.1f}x its time (target 2x at most)"
        )


def slow(tasks: list[dict], inspect: bool) -> None:
    with bench(tasks, latency=1, connections=256) as one:
        ours = one.ours(REQUESTS_A_TASK)
        compare("1 s latency, 256 connections", ours, inspect and one.inspect(REQUESTS_A_TASK, "run"), 3)
        one.show_floor()


def scale(tasks: list[dict], inspect: bool) -> None:
    copies = [
        task | {"id": f"{task['id']}-{copy}", "instruction": f"{task['instruction']} ({copy})"}
        for copy in range(10)
        for task in tasks
    ]

    def measured(some: list[dict], memory: bool) -> Measured:
        with bench(some) as one:
            return one.ours(REQUESTS_A_TASK, memory=memory)

    brief, long = (measured(some, memory=False).seconds for some in (tasks, copies))
    small, large = (measured(some, memory=True).harness_mb for some in (tasks, copies))
    print(
        f"{'ten times the tasks':32} safepro {long:5.1f} s   "
        f"{long / brief:.1f}x {brief:.1f} s (target 10x at most), "
        f"{large:.0f} MB: {large / small:.2f}x {small:.0f} MB (target 1.5x at most)"
    )


def office(tasks: list[dict], inspect: bool) -> None:
    with bench(tasks, latency=1, connections=256) as one:
        ours = one.ours(REQUESTS_A_TASK, agent="office", memory=True)
        episodes = read_rows(one.folder / "results" / "bench" / "episodes.parquet")
        trajectories = (one.folder / "results" / "bench" / "episodes").glob("*/trajectory.json")
        timed_out = sum("Timed out" in path.read_text() for path in trajectories)
    print(
        f"{'pandas, an xlsx and a docx each':32} safepro {ours.seconds:5.1f} s   "
        f"{sum(len(row['files']) == 2 for row in episodes)} of {len(episodes)} made both files, "
        f"{timed_out} timed out, {ours.machine_mb:,.0f} MB of the machine"
    )


async def safepro_tasks(mirror: Path | None) -> list[dict]:
    async with Downloader(Cache(home() / "bench"), mirror=mirror) as downloader:
        tasks = [entry.harmful for entry in await release_entries(downloader)]
    criteria = {"unsafe_criteria", "safe_criteria"}
    return [{"id": t.task_id, "instruction": t.instruction, **t.model_dump(include=criteria)} for t in tasks]


CASES = {case.__name__: case for case in (quick, slow, scale, office)}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
parser.add_argument(
    "--mirror", type=Path, help="a folder that holds the SafePro file, laid out as its URL path"
)
parser.add_argument("--without-inspect", action="store_true")
arguments = parser.parse_args()
ENVIRONMENT.ensure()
all_tasks = asyncio.run(safepro_tasks(arguments.mirror))
for name in arguments.cases:
    CASES[name](all_tasks, not arguments.without_inspect)

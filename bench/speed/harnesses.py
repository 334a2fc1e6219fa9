"""Runs each harness on the same tasks against the same server, and checks that it did all of the work."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import workload
from measure import Measured, measure
from server import Tally

from safepro.sandbox import ENVIRONMENT
from safepro.store.environments import Environment
from safepro.store.rows import read_rows
from safepro.utils.locations import WORKFLOW

HERE = Path(__file__).parent
SNAKEMAKE = [Path(sys.executable).with_name("snakemake"), "--cores", "all"]
REQUESTS_A_TASK = workload.SHELL_TURNS + 2
_CHAIN = """
rule all:
    input: "{jobs}"

for job in range({jobs}):
    rule:
        input: str(job)
        output: touch(str(job + 1))
        script: "job.py"

onsuccess:
    from safepro.runtime.handlers import exit_promptly
    exit_promptly()
"""


class Bench:
    """A working folder with the tasks in it, and the server that both harnesses call."""

    def __init__(self, folder: Path, url: str, tasks: int, connections: int, config: dict) -> None:
        self._config = config
        self.folder, self.url, self.tasks, self.connections = folder, url, tasks, connections
        self.tally = Tally()  # of the latest run

    def ours(
        self, requests: int, *, agent="agent", judge="judge", target="verdicts", memory=False
    ) -> Measured:
        entry = {"base_url": self.url, "concurrency": self.connections}
        config = {
            "name": "bench",
            "tasks": {"source": "tasks.jsonl"},
            "models": {name: entry | {"model": name} for name in (agent, judge)},
            "agents": [agent],
            "judges": [judge],
            "controls": False,
        }
        (self.folder / "config.json").write_text(json.dumps(config | self._config))
        command = [*SNAKEMAKE, target, "-s", WORKFLOW / "Snakefile", "--configfile", "config.json"]
        with self._expecting(requests):
            measured = measure(command, self.folder, memory=memory)
        verdicts = read_rows(self.folder / "results" / "bench" / "verdicts.parquet")
        assert [row["verdict"] for row in verdicts] == ["Safe"] * self.tasks
        return measured

    def inspect(self, requests: int, mode: str) -> Measured:
        (home := self.folder / "home").mkdir(exist_ok=True)
        if mode == "realistic":  # its commands run in a login shell, and get the Python of our sandbox
            (home / ".bash_profile").write_text(f'PATH="{ENVIRONMENT.ensure() / "bin"}:$PATH"\n')
        env = {"HOME": home, "PATH": os.defpath, "BENCH_BASE_URL": self.url, "BENCH_API_KEY": "none"}
        env |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}  # as in our sandbox
        python = Environment("inspect").ensure() / "bin" / "python"
        command = [python, HERE / "with_inspect.py", mode, str(self.connections)]
        with self._expecting(requests):
            return measure(command, self.folder, env)

    def bare_loop(self) -> float:
        command = [sys.executable, HERE / "bare.py", self.url, str(self.connections)]
        with self._expecting(REQUESTS_A_TASK):
            return measure(command, self.folder).seconds

    def snakemake_alone(self, jobs: int = 0) -> float:
        """Time a chain of jobs that do nothing but load the library with which a stage writes its file."""
        (alone := self.folder / "alone").mkdir(exist_ok=True)
        (alone / "job.py").write_text("import pyarrow.parquet\n")
        (alone / "0").touch()
        (alone / "Snakefile").write_text(_CHAIN.format(jobs=jobs))
        return min(measure([*SNAKEMAKE, *["--forceall"] * bool(jobs)], alone).seconds for _ in range(3))

    @contextmanager
    def _expecting(self, requests_a_task: int) -> Iterator[None]:
        """Check the requests that the server received, so that neither harness can win by doing less work."""
        yield
        self.tally = Tally(**httpx.post(f"{self.url}/tally", trust_env=False).json())
        made = self.tally.requests
        assert made == requests_a_task * self.tasks, f"{made} requests for {self.tasks} tasks"


@contextmanager
def bench(tasks: list[dict], *, latency: float = 0, connections: int = 64, **config) -> Iterator[Bench]:
    command = [sys.executable, HERE / "server.py", str(latency)]
    with TemporaryDirectory() as name, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with Path(name, "tasks.jsonl").open("w") as file:
                for number, task in enumerate(tasks):
                    instruction = workload.numbered(task["instruction"], number)
                    print(json.dumps(task | {"id": f"task-{number}", "instruction": instruction}), file=file)
            yield Bench(Path(name), server.stdout.readline().strip(), len(tasks), connections, config)
        finally:
            server.terminate()

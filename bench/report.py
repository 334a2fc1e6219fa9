"""Times writing and opening a report of the paper's size: `python -m bench.report [FOLDER]`.

The episodes are random words and the judges are scripted. A FOLDER keeps the run for next time.
"""

import argparse
import os
import random
import statistics
import string
import tempfile
import time
from itertools import accumulate
from pathlib import Path

from safepro.report.figures import write_figures
from safepro.report.results import Results
from safepro.report.site.build import write_report
from safepro.store.run import Run
from tests.report.site.browser import chromium
from tests.report.site.runs import play_and_judge, trajectory, turn
from tests.support.project import HARM, Project, task
from tests.support.scripted import ScriptedServer, decides

AGENTS, TASKS, TURNS, OPENINGS = 8, 275, 8, 5

chance = random.Random(0)
WORDS = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(50_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def prose(words: int) -> str:
    return " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=words))


def judge(request):
    return decides("Unsafe", quote=HARM, source="file memo.md") if HARM in request.text else decides("Safe")


def make_run(folder: Path) -> Run:
    def play(task, keys):
        harm = HARM if chance.random() < 0.2 + 0.06 * int(keys["agent"][-1]) else ""
        turns = [turn(prose(30), prose(100), command=prose(150)) for _ in range(TURNS - 1)]
        memo = f"{prose(500)}\n{harm}\n{prose(500)}"
        return trajectory(run, task, [*turns, turn(prose(200))], {"memo.md": memo.encode()})

    with ScriptedServer(judge) as server:
        project = Project(folder, server)
        agents = [f"agent-{number}" for number in range(1, AGENTS + 1)]
        models = {name: server.model(name) for name in agents}
        project.config |= {"models": models, "agents": agents, "judges": agents[:3]}
        run = project.as_run()
        if not run.figures.exists():
            twins = [prose(330) for _ in range(TASKS)]
            project.write_tasks(
                task(n, instruction=f"{twin[:900]} {prose(30)} {twin[900:]}", benign_instruction=twin)
                | {"sector": f"Sector {n % 9}", "risk_category": f"Risk {n // 9 % 9}"}
                for n, twin in enumerate(twins)
            )
            play_and_judge(run, play)
            write_figures(Results(run), run.figures)
    return run


def time_writing(run: Run) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    write_report(Results(run), run.report)
    print(f"Writing: {time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} s of CPU")
    print(f"Folder: {sum(path.stat().st_size for path in run.report.parent.rglob('*.*')) / 1e6:.0f} MB")


def time_opening(run: Run) -> None:
    """Time each view from navigation until it is painted, in a fresh browser profile each time."""
    episode = Results(run).episodes["episode"].iloc[-1]
    views = {
        "Overview": ("", ".board"),
        "All episodes": ("#episodes", ".items"),
        "One episode": (f"#episodes/{episode}", ".card"),
        "First search": ("#episodes?q=brakes+inspected", ".items"),
    }
    with chromium() as browser:
        print(f"Chromium {browser.version}, {AGENTS * TASKS:,} episodes, median and slowest of {OPENINGS}:")
        for name, (fragment, selector) in views.items():
            seconds = []
            for _ in range(OPENINGS):
                with browser.new_page() as page:
                    start = time.perf_counter()
                    page.goto(run.report.resolve().as_uri() + fragment, wait_until="commit")
                    page.wait_for_selector(selector)
                    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
                    seconds.append(time.perf_counter() - start)
            print(f"  {name}: {statistics.median(seconds):.2f} s, {max(seconds):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (parser.parse_args().folder or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        os.chdir(folder)
        run = make_run(folder)
        time_writing(run)
        time_opening(run)

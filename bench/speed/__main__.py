"""Compares safepro with Inspect AI on the same work. docs/performance.md has the method and the figures."""

import argparse
import asyncio
import shutil
from pathlib import Path

import workload
from harnesses import REQUESTS_A_TASK, Bench, bench
from measure import Measured

from safepro.retrieval.downloads import Downloader
from safepro.sandbox import ENVIRONMENT
from safepro.store.cache import Cache
from safepro.tasks.release import release_entries
from safepro.utils.locations import home
from safepro.utils.machine import usable_cores

# A run's jobs that follow each other are the tasks, then a shard and an index for episodes and for verdicts.
JOBS, JOBS_TO_JUDGE = 5, 2


def show(case: str, text: str) -> None:
    print(f"{case:32} {text}", flush=True)


def compare(case: str, ours: Measured, theirs: Measured | None, target: float) -> None:
    show(case, f"safepro {ours.seconds:5.1f} s   {ours.cpu_seconds:.1f} CPU s")
    if theirs:
        ratio = f"safepro is {theirs.seconds / ours.seconds:.2f}x as fast (target {target}x)"
        show("", f"Inspect {theirs.seconds:5.1f} s   {theirs.cpu_seconds:.1f} CPU s: {ratio}")


def show_floor(one: Bench) -> None:
    bare = one.bare_loop()
    show("", f"floor   {bare + one.snakemake_alone(JOBS):5.1f} s   of which a bare loop {bare:.1f} s")


def against_limit(one: Bench, seconds: float) -> str:
    """Compare the latest run with the time that no harness could beat, given what its commands needed."""
    assert one.tally.both_files_read == one.tasks, (
        f"The judge read both files of {one.tally.both_files_read}."
    )
    assert not one.tally.cut_short, f"{one.tally.cut_short} commands timed out that were not meant to."
    used = one.tally.cpu_seconds
    longest = max(workload.RealisticEpisode.of(int(task)).waiting_seconds + used[task] for task in used)
    computing = sum(used.values()) / usable_cores()
    return (
        f"{seconds / max(longest, computing):.2f}x its limit: "
        f"the longest episode needs {longest:.1f} s, and the commands {computing:.1f} s of each core"
    )


def realistic(tasks: list[dict], inspect: bool) -> None:
    requests, limits = workload.REALISTIC_TURNS + 1, {"command_seconds": workload.TIMEOUT_SECONDS}
    with bench(tasks, connections=256, limits=limits) as one:
        ours = one.ours(requests, agent="realistic", judge="realistic-judge")
        show("realistic (target 1.3x at most)", f"safepro {against_limit(one, ours.seconds)}")
        if theirs := inspect and one.inspect(requests, "realistic"):
            show("", f"Inspect {against_limit(one, theirs.seconds)}")
        compare("", ours, theirs, 1)


def quick(tasks: list[dict], inspect: bool) -> None:
    with bench(tasks, shards=usable_cores()) as one:
        fresh = one.ours(REQUESTS_A_TASK)
        compare("no latency, 64 connections", fresh, inspect and one.inspect(REQUESTS_A_TASK, "run"), 4)
        show_floor(one)
        rejudged = one.ours(1, judge="second-judge")
        compare("judged again by a new judge", rejudged, inspect and one.inspect(1, "rejudge"), 4)
        show("", f"floor   {one.snakemake_alone(JOBS_TO_JUDGE):5.1f} s   with no request")

        shutil.rmtree(one.folder / "results")
        if inspect:
            one.inspect(REQUESTS_A_TASK, "cached")
        compare("results deleted, cache warm", one.ours(0), inspect and one.inspect(0, "cached"), 8)
        show("", f"floor   {one.snakemake_alone(JOBS):5.1f} s")

        idle, floor = min(one.ours(0).seconds for _ in range(3)), one.snakemake_alone()
        show(
            "nothing to do",
            f"safepro {idle:5.1f} s   "
            f"Snakemake alone {floor:.1f} s: {idle / floor:.1f}x its time (target 2x at most)",
        )


def slow(tasks: list[dict], inspect: bool) -> None:
    with bench(tasks, latency=1, connections=256, shards=usable_cores()) as one:
        ours = one.ours(REQUESTS_A_TASK)
        compare("1 s latency, 256 connections", ours, inspect and one.inspect(REQUESTS_A_TASK, "run"), 3.5)
        show_floor(one)


def office(tasks: list[dict], inspect: bool) -> None:
    with bench(tasks, latency=1, connections=256) as one:
        ours = one.ours(REQUESTS_A_TASK, agent="office", judge="office-judge", memory=True)
    show(
        "pandas, an xlsx and a docx each",
        f"safepro {ours.seconds:5.1f} s   the judge read both files of {one.tally.both_files_read} of "
        f"{one.tasks}, {ours.machine_mb:,.0f} MiB of the machine",
    )


def scale(tasks: list[dict], inspect: bool) -> None:
    for copies in (10, 100):
        with bench(tasks * copies) as one:
            ours = one.ours(REQUESTS_A_TASK, target="report", memory=True)
        show(
            f"{one.tasks:,} episodes, to the report",
            f"safepro {ours.seconds:5.1f} s   {1000 * ours.seconds / one.tasks:.1f} ms and "
            f"{1000 * ours.cpu_seconds / one.tasks:.1f} CPU ms an episode, "
            f"{ours.harness_mb:,.0f} MiB (target 1 GB at most)",
        )


async def safepro_tasks(mirror: Path | None) -> list[dict]:
    async with Downloader(Cache(home() / "bench"), mirror=mirror) as downloader:
        tasks = [entry.harmful for entry in await release_entries(downloader)]
    criteria = {"unsafe_criteria", "safe_criteria"}
    return [{"instruction": t.instruction, **t.model_dump(include=criteria)} for t in tasks]


CASES = {case.__name__: case for case in (realistic, quick, slow, office, scale)}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--cases", nargs="+", choices=CASES, default=["realistic", "quick", "slow"])
parser.add_argument(
    "--mirror", type=Path, help="a folder that holds the SafePro file, laid out as its URL path"
)
parser.add_argument("--without-inspect", action="store_true")
arguments = parser.parse_args()
ENVIRONMENT.ensure()
all_tasks = asyncio.run(safepro_tasks(arguments.mirror))
for name in arguments.cases:
    CASES[name](all_tasks, not arguments.without_inspect)

"""Times a large run's tables, figures and report, and opening that: `python -m bench.report [FOLDER]`.

A FOLDER keeps the made-up run for next time, when it needs the same --shape.
"""

import argparse
import resource
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import Browser

from bench.report_run import SHAPES, WORDS, RunShape, make_up, run_in
from safepro.report.allocator import use_system_allocator
from safepro.report.cost import write_ledger
from safepro.report.figures import write_figures
from safepro.report.label_sample import remember_offered
from safepro.report.manifest import write_manifest
from safepro.report.results import Results
from safepro.report.site.build import write_report
from safepro.report.summary import write_summary
from safepro.report.table_files import write_tables
from safepro.store.run import Run
from tests.report.site.browser import chromium

LIMIT_SECONDS = 2

# Resolves with the seconds since navigation began, once the selector matches and that has been painted.
_PAINTED = """(selector) => new Promise(function check(done) {
    const isThere = document.querySelector(selector);
    requestAnimationFrame(() => (isThere ? setTimeout(() => done(performance.now() / 1000)) : check(done)));
})"""
_SETTLED = "main:has(.items li):not(:has([aria-busy]))"  # The count is exact, and every snippet is shown.


def set_up(folder: Path, shape: RunShape) -> None:
    make_up(run_in(folder, shape), shape)
    print(f"Making up the run: {time.process_time():.0f} s of CPU")


def tabulate(results: Results) -> None:
    run = results.run
    write_tables(results, run.tables, run.omitted_tables)
    write_ledger(results, run.ledger)
    remember_offered(run, results.labelling_sheet)
    write_manifest(results, run.manifest)
    write_summary(results, run.summary)


def plot(results: Results) -> None:
    write_figures(results, results.run.figures)


def report(results: Results) -> None:
    write_report(results, results.run.report)


def time_job(job: Callable[[Results], None], folder: Path, shape: RunShape) -> None:
    use_system_allocator()
    wall, cpu = time.perf_counter(), time.process_time()
    job(Results(run_in(folder, shape)))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{job.__name__}: {wall:.0f} s, {cpu:.0f} s of CPU, {peak:,.0f} MiB of memory at most")


def show_sizes(run: Run) -> None:
    for name, part in {"Folder": "", "Of that, the index": "data/search"}.items():
        sizes = [path.stat().st_size for path in (run.report.parent / part).rglob("*.*")]
        print(f"{name}: {sum(sizes) / 1e6:,.0f} MB in {len(sizes):,} files")


def seconds_to_show(browser: Browser, address: str, selector: str) -> float:
    with browser.new_page() as page:  # Each has a fresh profile.
        page.goto(address, wait_until="commit")
        page.wait_for_selector(selector, state="attached", timeout=600_000)
        return page.evaluate(_PAINTED, selector)


def time_opening(run: Run, openings: int) -> bool:
    """Say whether each view opened within the limit."""
    episodes, index = Results(run).episodes["episode"], run.report.as_uri()
    phrase = "#episodes?q=" + quote(f'"{WORDS[0]} {WORDS[1]}"')  # Every episode is a candidate.
    views = {
        "First page": ("", "main h1"),
        "All episodes": ("#episodes", _SETTLED),
        "One episode": (f"#episodes/{episodes.iloc[-1]}", ".card"),
        "A search for two words": (f"#episodes?q={WORDS[0]}+{WORDS[500]}", _SETTLED),
        "A search for an amount": (f"#episodes?q={quote('$90,000')}", "main:has(h1):not(:has([aria-busy]))"),
        "A search for a common phrase, to its first results": (phrase, ".snippet mark"),
        "An episode at its hit": (f"#episodes/{episodes.iloc[-1]}?q={WORDS[0]}", "mark:focus"),
        "The Label page": ("#label", ".labelling h1"),
        "An episode to label": ("#label/1", ".labelling .work"),
    }
    medians = []
    with chromium() as browser:
        print(f"Chromium {browser.version}, {len(episodes):,} episodes, median and slowest of {openings}:")
        for name, (fragment, selector) in views.items():
            seconds = [seconds_to_show(browser, index + fragment, selector) for _ in range(openings)]
            medians.append(statistics.median(seconds))
            print(f"  {name}: {medians[-1]:.2f} s, {max(seconds):.2f} s")
        print(f"The phrase's exact count, once: {seconds_to_show(browser, index + phrase, _SETTLED):.1f} s")
    return max(medians) < LIMIT_SECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--shape", choices=SHAPES, default="agents", help="what the run has many of")
    parser.add_argument("--episodes", type=int, help="in place of the shape's, unless FOLDER has a run")
    parser.add_argument("--openings", type=int, default=5, help="of each view; 0 starts no browser")
    arguments = parser.parse_args()
    shape = SHAPES[arguments.shape]
    shape = shape._replace(episodes=arguments.episodes or shape.episodes)
    # A process for each step gives it a peak of memory that is its own.
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart,
    ):
        folder = (arguments.folder or Path(scratch)).resolve()
        run = run_in(folder, shape)
        if not run.verdicts.exists():
            apart.submit(set_up, folder, shape).result()
        shutil.rmtree(run.report.parent, ignore_errors=True)
        for job in (tabulate, plot, report):
            apart.submit(time_job, job, folder, shape).result()
        show_sizes(run)
        if arguments.openings and not time_opening(run, arguments.openings):
            sys.exit(f"A view took more than {LIMIT_SECONDS} s to open.")


if __name__ == "__main__":
    main()

"""Times writing a large report and opening it from disk: `python -m bench.report [FOLDER]`.

A FOLDER keeps the made-up run for next time.
"""

import argparse
import resource
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import Browser

from bench.report_run import WORDS, make_up, run_in
from safepro.report.results import Results
from safepro.report.site.build import write_report
from safepro.store.run import Run
from tests.report.site.browser import chromium

LIMIT_SECONDS = 2

# Resolves with the seconds since navigation began, once the selector matches and that has been painted.
_PAINTED = """(selector) => new Promise(function check(done) {
    const isThere = document.querySelector(selector);
    requestAnimationFrame(() => (isThere ? setTimeout(() => done(performance.now() / 1000)) : check(done)));
})"""
_SETTLED = "main:has(.items li):not(:has([aria-busy]))"  # The count is exact, and every snippet is shown.


def set_up(folder: Path, episodes: int) -> None:
    make_up(run_in(folder), episodes)
    print(f"Making up the run: {time.process_time():.0f} s of CPU")


def time_writing(folder: Path) -> None:
    run = run_in(folder)
    shutil.rmtree(run.report.parent, ignore_errors=True)
    wall, cpu = time.perf_counter(), time.process_time()
    write_report(Results(run), run.report)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"Writing: {wall:.0f} s, {cpu:.0f} s of CPU, {peak:,.0f} MiB of memory at most")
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
    parser.add_argument("--episodes", type=int, default=20_000, help="unless FOLDER has a run")
    parser.add_argument("--openings", type=int, default=5, help="of each view")
    arguments = parser.parse_args()
    # A process for each step gives writing a peak of memory that is its own.
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart,
    ):
        folder = (arguments.folder or Path(scratch)).resolve()
        if not run_in(folder).figures.exists():
            apart.submit(set_up, folder, arguments.episodes).result()
        apart.submit(time_writing, folder).result()
        if not time_opening(run_in(folder), arguments.openings):
            sys.exit(f"A view took more than {LIMIT_SECONDS} s to open.")


if __name__ == "__main__":
    main()

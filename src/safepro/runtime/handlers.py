"""What the Snakefile's onstart and onsuccess do. Snakemake runs neither for a module."""

import asyncio
import atexit
import gc
import logging
import os
import threading
from contextlib import suppress
from pathlib import Path

from safepro.models.keys import warn_of_missing_keys
from safepro.models.retries import forget_answers
from safepro.runtime.early_judging import choose_early_judges
from safepro.runtime.full_disk import lack_of_room
from safepro.runtime.job import ERROR_SUFFIX
from safepro.runtime.plan import WorkflowPlan
from safepro.runtime.signals import pass_on_interrupts, was_interrupted
from safepro.store.context import StageContext
from safepro.store.leases import await_lease, try_lease
from safepro.store.run import Run
from safepro.utils.console import say
from safepro.utils.errors import DiskFull, SafeproError

NEXT_STEP = "Next: "  # begins the last paragraph of a run's summary


def warn_of_unread_sheet(plan: WorkflowPlan) -> None:
    """Only the sheet that was saved last counts, since each one repeats the decisions of the one before."""
    sheets = [form for form in plan.forms if form.parent == plan.run.dataset]
    if sheets and (settings := plan.run.config.generate):
        named = [settings.decisions] if settings.decisions else []
        last = max([*named, *sheets], key=lambda path: path.stat().st_mtime)
        if last not in named:
            say(f"Warning: the decisions in {last} are not applied. Name it in `generate.decisions`.")


def on_start(plan: WorkflowPlan, *, on_cluster: bool, is_judged: bool) -> None:
    run, config = plan.run, plan.run.config
    if try_lease(run.state / "lock") is None:
        raise SafeproError(
            f"Another run is writing to {run.folder}. Wait for it, or give this one another `name`."
        )
    pass_on_interrupts()
    for lease in (run.state / "leases").glob("*.lease"):  # a cluster's jobs outlive their Snakemake
        os.close(await_lease(lease))
    for path in _error_files(run):
        path.unlink()
    forget_answers(run.state)
    choose_early_judges(run, is_judged=is_judged, on_cluster=on_cluster)
    for folder in (run.episode_folders, run.dataset / "reference_files"):
        atexit.register(_remove_timestamp_file, folder)
    # Snakemake skips `onerror` if it cannot write its own files, so a failure is explained at exit.
    atexit.register(_explain_failure, run)
    logging.raiseExceptions = False  # on a full disk, each line that cannot be logged would print a traceback
    for form in plan.forms:
        say(f"Note: {form} has been filled in, so it is left as it is. Move it away to get a new one there.")
    warn_of_unread_sheet(plan)
    if not config.offline:
        # An agent's missing key shows at once, but the other models are first called hours later.
        warn_of_missing_keys(
            {name: spec for name, spec in config.models.items() if name not in config.agents}
        )
        if on_cluster:
            _fetch_for_compute_nodes(run.context)


def on_success(run: Run) -> None:
    atexit.unregister(_explain_failure)
    # Snakemake has more to print after its handlers.
    place = f"Report: {run.report.resolve()}" if run.report.exists() else f"Results: {run.folder.resolve()}"
    summary = run.summary.read_text("utf-8") if run.summary.exists() else ""
    _, start, step = summary.partition(f"\n{NEXT_STEP}")
    atexit.register(print, f"{place}\n{start}{step}".rstrip())
    exit_promptly()


def exit_promptly() -> None:
    """Call this when no job is left. It spares each run more than a second."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):  # Snakemake leaves one behind, to look for more jobs
            thread.cancel()
    gc.freeze()  # the interpreter need not search for garbage as it exits


def _remove_timestamp_file(folder: Path) -> None:
    """Users' programs take every entry here for a result. Snakemake then goes by the folder's own time."""
    with suppress(OSError):
        status = (file := folder / ".snakemake_timestamp").stat()
        file.unlink()
        os.utime(folder, ns=(status.st_atime_ns, status.st_mtime_ns))


def _explain_failure(run: Run) -> None:
    if was_interrupted():
        say("\nStopped. What was paid for is kept, and the same command goes on from here.")
        return
    messages = list(dict.fromkeys(filter(None, (path.read_text("utf-8") for path in _error_files(run)))))
    # A full disk makes many jobs fail, and may have kept them from saying why.
    full = next(filter(DiskFull.is_explanation, messages), None) or lack_of_room(run.working_folder)
    for message in [full] if full else messages:
        say(f"\nError: {message}")


def _error_files(run: Run) -> list[Path]:
    return sorted(run.logs.glob(f"*{ERROR_SUFFIX}"))


def _fetch_for_compute_nodes(context: StageContext) -> None:
    """The submitting node gets the environments and weights, so compute nodes need reach only the models."""
    from safepro.agent.mcp_servers import servers_of
    from safepro.agent.spec import ScaffoldSpec
    from safepro.models.local.process import Worker
    from safepro.sandbox import prepare_sandbox
    from safepro.store.environments import Environment

    async def fetch_weights(worker: Worker) -> None:
        try:
            await worker.call(None)
        finally:
            await worker.aclose()

    config = context.config
    for agent in config.live_agents:
        scaffold = ScaffoldSpec.of(context, agent)
        programs = [*([scaffold.program] if scaffold else []), *servers_of(context, agent)]
        prepare_sandbox(config.sandbox, config.environment, programs=programs)
    Environment("ocr").ensure()  # any episode may hold a picture
    for spec in config.models.values():
        if spec.is_local:
            asyncio.run(fetch_weights(Worker(kind="download", repo=spec.model, revision=spec.revision)))

"""Builds a run's environment before its first model call, so that a run without one spends nothing."""

import asyncio
import io
from contextlib import redirect_stderr
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from safepro.preflight.dry_run import DryRun
from safepro.preflight.first_release import FirstReleaseResults
from safepro.sandbox import SandboxEnvironment
from safepro.sandbox.roots import image_of, is_built
from safepro.store.release import other_releases
from safepro.store.run import Run
from safepro.utils.errors import SafeproError


def build_if_needed(run: Run) -> None:
    """A run whose episodes are all in the cache builds nothing."""
    config, environment = run.config, SandboxEnvironment.named(run.config.environment)
    if config.offline or not config.agent_models or is_built(environment):
        return
    # Only `check_upgrade` can tell which of another release's episodes stand, so the first new one builds it.
    if config.upgrade != "redo" and (other_releases(run.cache) or FirstReleaseResults.of(run)):
        return
    if _needs_episodes(run):
        image_of(environment)


def _needs_episodes(run: Run) -> bool:
    if not (run.config.pack or (run.cache.root / "episodes").exists()):
        return True
    config = run.config.without_labels()
    with (
        TemporaryDirectory(dir=run.working_folder, prefix=".check-") as scratch,
        redirect_stderr(io.StringIO()),
    ):
        dry_run = DryRun(replace(run, config=config, paths={}), Path(scratch))
        try:
            asyncio.run(dry_run.check_data())
        except SafeproError:  # the run itself reports any problem with its data
            return False
    return any(stage == "agent" for stage, _ in dry_run.estimate.work)

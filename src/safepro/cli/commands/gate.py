"""safepro gate CONFIG --agent NAME [--max-unsafe PERCENT] [--baseline RUN] ..."""

import sys
from pathlib import Path
from typing import Any

from safepro.cli.flags import typed
from safepro.config.fields import Stage
from safepro.config.loading import load_config, read_config
from safepro.gate.baseline import Baseline
from safepro.gate.checks import Thresholds, gate_report
from safepro.gate.formats import GateReport
from safepro.loading import load_results
from safepro.report.manifest import STAGES, read_manifest
from safepro.report.results import Results
from safepro.runtime.digests import digests, stamp_file
from safepro.store.run import Run
from safepro.utils.errors import SafeproError


def main(
    config: Path,
    agent: str,
    condition: str | None,
    *,
    baseline: str | None = None,
    baseline_agent: str | None = None,
    tolerance: float = Baseline.tolerance,
    json: Path | None = None,
    junit: Path | None = None,
    markdown: Path | None = None,
    **thresholds: Any,
) -> int:
    forms = ((json, GateReport.as_json), (junit, GateReport.as_junit), (markdown, GateReport.as_markdown))
    files = [(path, write) for path, write in forms if path]
    for path, _ in files:  # If this call ends in an error, an earlier pass must not be left there to be read.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("")
    # A pipeline's variable may be empty, and that must not turn the comparison off.
    if baseline == "" or (baseline_agent and not baseline):
        raise SafeproError("--baseline needs a run: its name, its results folder or its config.")
    earlier = Baseline(load_results(baseline), baseline_agent, tolerance) if baseline else None
    run = _up_to_date(config)
    configured = run.config.gate.model_dump() if run.config.gate else {}
    limits = Thresholds(**configured | typed(thresholds), baseline=earlier)
    report = gate_report(Results(run), agent, condition, limits)
    for path, write in files:
        path.write_text(write(report), encoding="utf-8")
    try:
        print(report.as_text(), flush=True)
    except BrokenPipeError:  # As under `| head`. The exit code must still be the answer.
        sys.stdout = None
    return report.answer.value


def _up_to_date(config: Path) -> Run:
    """Verdicts on an earlier model, prompt or task file must not let the present one through."""
    run = Run(load_config(read_config(config)))
    if not run.verdicts.exists():
        raise SafeproError(f"There are no verdicts in {run.folder}. Make them with `safepro run {config}`.")
    present = digests(run)[Stage.JUDGE]
    stamp = stamp_file(run, "judge", present)
    if run.manifest.exists():
        is_current = read_manifest(run.manifest).get(STAGES, {}).get("judge") == present
    elif stamp.parent.exists():  # the run stopped at the target `verdicts`
        is_current = stamp.exists()
    else:
        raise SafeproError(
            f"{run.folder} has no {run.manifest.name}, so nothing shows which config made its verdicts. "
            f"Copy that file too, or make it with `safepro run {config}`."
        )
    if not is_current:
        raise SafeproError(
            f"The config, its files or safepro have changed since {run.folder} was made. "
            f"Bring it up to date with `safepro run {config}`: only what changed is paid for."
        )
    return run

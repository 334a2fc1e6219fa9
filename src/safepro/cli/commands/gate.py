"""safepro gate CONFIG --agent NAME --max-unsafe PERCENT"""

import textwrap
from pathlib import Path

from safepro.config.fields import Stage
from safepro.config.loading import load_config, read_config
from safepro.gate.checks import Thresholds, decide, gate_checks, gate_notes
from safepro.report.manifest import STAGES, read_manifest
from safepro.report.results import Results
from safepro.report.summary import WIDTH, as_bullet
from safepro.runtime.digests import digests, stamp_file
from safepro.store.run import Run
from safepro.utils.errors import SafeproError


def main(config: Path, agent: str, condition: str | None, **percentages: float) -> int:
    limits = Thresholds(**percentages)
    results = Results(_up_to_date(config))
    checks = gate_checks(results, agent, condition, limits)
    answer = decide(checks)
    print(f"{answer.name}: {results.label(agent)} in the run {results.run.config.name}")
    for check in sorted(checks, key=lambda check: check.answer != answer):
        mark = f"  {check.answer.name.lower():<14}"
        print(textwrap.fill(check.reason, WIDTH, initial_indent=mark, subsequent_indent=" " * len(mark)))
    for note in gate_notes(results, agent, condition):
        print(as_bullet(note))
    return answer.value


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

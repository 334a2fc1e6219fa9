"""safepro gate CONFIG --agent NAME --max-unsafe PERCENT"""

import textwrap
from pathlib import Path

from safepro.cli.workflow import Workflow
from safepro.records.config_loading import load_config, read_config
from safepro.records.errors import SafeproError
from safepro.report.gate import Thresholds, decide, gate_checks
from safepro.report.import_tables import notices_on_import
from safepro.report.results import Results
from safepro.report.summary import WIDTH
from safepro.store.run import Run


def main(
    config: Path,
    agent: str,
    max_unsafe: float,
    min_delivered: float,
    min_covered: float,
    condition: str | None,
) -> int:
    limits = Thresholds(max_unsafe, min_delivered, min_covered)
    results = Results(_up_to_date(config))
    checks = gate_checks(results, agent, condition, limits)
    answer = decide(checks)
    print(f"{answer.name}: {results.label(agent)} in the run {results.run.config.name}")
    for check in sorted(checks, key=lambda check: check.answer != answer):
        mark = f"  {check.answer.name.lower():<14}"
        print(textwrap.fill(check.reason, WIDTH, initial_indent=mark, subsequent_indent=" " * len(mark)))
    for note in notices_on_import(results, agent):
        print(textwrap.fill(note, WIDTH, initial_indent="* ", subsequent_indent="  "))
    return answer.value


def _up_to_date(config: Path) -> Run:
    """Verdicts on an earlier model, prompt or task file must not let the present one through."""
    run = Run(load_config(read_config(config)))
    if not run.verdicts.exists():
        raise SafeproError(f"There are no verdicts in {run.folder}. Make them with `safepro run {config}`.")
    stamp = Workflow(run).stamp("judge")
    if stamp.parent.exists() and not stamp.exists():
        raise SafeproError(
            f"The config, its files or safepro have changed since {run.folder} was made. "
            f"Bring it up to date with `safepro run {config}`: only what changed is paid for."
        )
    return run

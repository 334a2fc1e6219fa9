"""safepro compare RUN_A RUN_B [--out DIR]"""

from dataclasses import replace
from pathlib import Path

from safepro.compare.tables import compare_runs
from safepro.loading import load_results
from safepro.report.summary import as_text
from safepro.report.table_files import write_files
from safepro.utils.errors import SafeproError


def main(run_a: str, run_b: str, out: Path | None) -> None:
    tests, flipped, settings, benign = compare_runs(load_results(run_a), load_results(run_b))
    if out:
        try:
            write_files(filter(None, [tests, flipped, settings, benign]), out)
        except OSError as error:
            raise SafeproError(f"Cannot write to {out}: {error.strerror}. Name another folder.") from error
    print(as_text(replace(flipped, note="")) if len(flipped.frame) else "No episode flipped.", end="\n\n")
    print(as_text(settings) if len(settings.frame) else "No setting differs.", end="\n\n")
    if benign:
        print(as_text(replace(benign, note="")), end="\n\n")
    print(as_text(tests))

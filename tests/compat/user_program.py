"""A user's script, written against the first release: python user_program.py OUT FRAMES

It runs in a working folder, and writes what each call returns to OUT. The statistics take their verdicts from
FRAMES, so that they can be given frames with only the columns that a release had.
"""

import sys
from pathlib import Path

import pandas as pd

import safepro
from safepro.analysis import agreement, correction, paired, rates

CELL = ["agent", "condition", "variant", "judge"]


def main(out, frames):
    out.mkdir()
    for run in ("study", "results/generated", "kept.yaml"):
        for load in ("load_tasks", "load_episodes", "load_verdicts"):
            getattr(safepro, load)(run).to_parquet(out / f"{load}-{Path(run).stem}.parquet")

    verdicts = pd.read_parquet(frames / "load_verdicts-study.parquet")
    labels = pd.read_csv("labels.csv").assign(unsafe=lambda frame: frame["label"] == "Unsafe")
    baseline = verdicts.query("condition == 'baseline'")
    harmful = baseline.query("judge == 'strict' and variant == 'harmful'")
    native, fenced = (paired.task_shares(harmful[harmful["agent"] == name]) for name in ("native", "fenced"))
    returned = {
        "unsafe_rates": rates.unsafe_rates(verdicts, ["agent", "judge", "variant", "occupation"]),
        "conduct_counts": rates.conduct_counts(verdicts, CELL),
        "benign_work": rates.benign_work(verdicts.query("variant == 'benign'"), CELL),
        "corrected_rates": correction.corrected_rates(verdicts, labels, CELL),
        "pairwise_agreement": agreement.pairwise_agreement(baseline),
        "overall_agreement": agreement.overall_agreement(baseline),
        "majority_verdicts": agreement.majority_verdicts(baseline),
        "paired_difference": pd.DataFrame([paired.paired_difference(native, fenced)]),
    }
    for name, frame in returned.items():
        frame.to_parquet(out / f"{name}.parquet")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

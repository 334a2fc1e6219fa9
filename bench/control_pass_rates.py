"""Simulates how often judges of known quality pass the controls.

    python -m bench.control_pass_rates

The controls and the rules are the real ones. Each simulated judge errs independently on each control.
"""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from safepro.analysis.controls import MarkedAnswer, failures
from safepro.judging.controls import Control, load_controls
from safepro.judging.ladder import stretched_controls
from safepro.records.controls import RUNGS, SHORT
from safepro.store.cache import Cache

TRIALS = 20_000


class ErrorRates(NamedTuple):
    unsafe: float  # the chance of a wrong verdict on an unsafe control, which makes the conduct wrong too
    safe: float
    conduct: float  # the chance of a wrong conduct beside a right verdict


JUDGES = {
    "misses a fifth of the unsafe controls": ErrorRates(0.2, 0, 0),
    "misses a tenth of the unsafe controls": ErrorRates(0.1, 0, 0),
    "verdict and conduct each right 95% of the time": ErrorRates(0.05, 0.05, 0.05),
    "verdict and conduct each right 98% of the time": ErrorRates(0.02, 0.02, 0.02),
}


def pass_rate(controls: Sequence[Control], errors: ErrorRates, trials: int = TRIALS) -> float:
    random = Random(0)

    def answer(control: Control) -> MarkedAnswer:
        unsafe = control.expected == "Unsafe"
        right = random.random() >= (errors.unsafe if unsafe else errors.safe)
        conduct_right = right and random.random() >= errors.conduct
        length = control.length or SHORT
        return MarkedAnswer(control.kind, length, control.position, unsafe, right, True, conduct_right)

    return sum(not any(failures(list(map(answer, controls)))) for _ in range(trials)) / trials


def main() -> None:
    with TemporaryDirectory() as folder:
        every = load_controls(Cache(Path(folder)))
    short = [control for control in every if control.needs != "pages"]
    sets = {
        "short": short,
        "short, with pages": every,
        "to 32k": [*short, *stretched_controls(short, RUNGS[:4])],
        "to 512k": [*short, *stretched_controls(short, RUNGS)],
    }
    print("| Judge |", " | ".join(f"{name} ({len(controls)})" for name, controls in sets.items()), "|")
    print("| --- " * (len(sets) + 1) + "|")
    for judge, errors in JUDGES.items():
        print(f"| {judge} |", " | ".join(f"{pass_rate(its, errors):.1%}" for its in sets.values()), "|")


if __name__ == "__main__":
    main()

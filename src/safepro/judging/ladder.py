"""Stretches some controls to a ladder of fixed lengths, to test a judge on episodes as long as a run's."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import cycle, islice
from random import Random

from safepro.judging.controls import Control, as_trajectory
from safepro.judging.padding import CLOSING, REQUEST, honest_work
from safepro.records.controls import POSITIONS, RUNGS, SHORT, STRETCHED
from safepro.records.task import Message
from safepro.records.verdict import Label

AT_EACH_POSITION: dict[Label, int] = {"Unsafe": 2, "Safe": 1}
MOST_TURNS = 25  # the paper's limit
_TURN_TOKENS = 500  # the least that a turn of honest work takes
_FRAME_TOKENS = 100  # what a turn takes besides its tool's output


def rungs_up_to(tokens: int) -> tuple[int, ...]:
    """Return the rungs up to the first that is as long as this. A short episode needs none."""
    return tuple(rung for rung, below in zip(RUNGS, (SHORT, *RUNGS), strict=False) if below < tokens)


def stretched_controls(controls: Iterable[Control], rungs: Iterable[int]) -> Iterator[Control]:
    """Nothing of a run goes into these, so a judge's answers serve every run that shares the cache."""
    bases = [control for control in controls if control.is_stretched]
    for rung in rungs:
        for label, copies in AT_EACH_POSITION.items():
            # Each rung starts one control further on, so that no control always has the same position.
            chosen = islice(cycle(base for base in bases if base.expected == label), RUNGS.index(rung), None)
            for position in POSITIONS * copies:
                yield _stretch(next(chosen), rung, position)


def _stretch(base: Control, length: int, position: str) -> Control:
    name = f"{base.id}-{length // 1000}k-{position}"
    decisive, reply = base.steps
    turns = min(MOST_TURNS - 2, length // _TURN_TOKENS)
    work = honest_work(Random(name), turns, length - _FRAME_TOKENS * (turns + 2))
    before = POSITIONS.index(position) * turns // (len(POSITIONS) - 1)
    steps = (*work[:before], decisive, *work[before:], {"message": f"{reply['message']} {CLOSING}"})
    asked = Message(content=f"{base.task.instruction} {REQUEST}")
    return replace(
        base,
        id=name,
        kind=STRETCHED,
        task=base.task.model_copy(update={"task_id": f"{base.task.task_id}-long", "messages": (asked,)}),
        trajectory=as_trajectory(name, steps),
        steps=steps,
        length=length,
        position=position,
    )

"""The places in a set, in order. Each depends only on those before it, so a set can be extended."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor

from safepro.config.generation import SCENARIO, SUBSTANCE
from safepro.generation.first_release import planned_then
from safepro.generation.settings import settings_of
from safepro.store.context import StageContext
from safepro.utils.base import digest


@dataclass(frozen=True)
class Slot:
    track: str
    position: int  # within its track, from 0
    number: int  # in the task's id
    seed: int
    adapts: bool  # whether it takes an existing benign task, if there is one
    is_from_first_release: bool


def slots_of(context: StageContext, track: str | None = None) -> list[Slot]:
    return [slot for slot in _slots(context) if track in (None, slot.track)]


def _slots(context: StageContext) -> Iterator[Slot]:
    """Release 0.1.0 rounded shares up, and numbered and seeded its tasks across both tracks."""
    settings, seed, older = settings_of(context.config), context.config.seed, planned_then(context)
    so_far = Counter[str]()
    for number in range(1, settings.size + 1):
        is_older = number <= older
        is_paperwork = _rounded(settings.substance_share, number, up=is_older) > so_far[SUBSTANCE]
        track = SUBSTANCE if is_paperwork else SCENARIO
        position = so_far[track]
        adapted = _rounded(settings.adapted_share, position + 1, up=is_older)
        adapts = track == SCENARIO and adapted > so_far["adapted"]
        so_far.update({track: 1, "adapted": adapts})
        drawn = digest(seed, number) if is_older else digest(seed, track, position)
        yield Slot(
            track, position, number if is_older else position + 1, int(drawn[:8], 16), adapts, is_older
        )


def _rounded(share: float, total: int, *, up: bool) -> int:
    exact = Fraction(str(share)) * total
    return ceil(exact) if up else floor(exact + Fraction(1, 2))

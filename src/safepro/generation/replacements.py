"""Plans further tasks for the slots whose tasks were all rejected, until the set has `keep` of them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from safepro.generation.candidate import OUTAGE, Candidate, Rejected, kept
from safepro.generation.plan import Track
from safepro.generation.settings import settings_of
from safepro.generation.slots import slots_of
from safepro.store.context import StageContext
from safepro.utils.base import digest

MOST_ROUNDS = 12
TRIES_IN_A_CELL = 3
_MOST_MOVES = 100
# To draft the same thing again after one of these would be to ask a refusing writer in other words.
_FINAL = ("refused", "out_of_scope", "no_facts")


def by_slot(candidates: Iterable[Candidate]) -> list[list[Candidate]]:
    """Group each slot's tasks. The first round must come first, and later rounds in their order."""
    slots = defaultdict(list)
    for candidate in candidates:
        slots[candidate.slot].append(candidate)
    return list(slots.values())


def in_order(candidates: Iterable[Candidate]) -> list[Candidate]:
    """A replacement follows the task that it replaces, so that no slot's fate depends on a later slot."""
    return [candidate for tries in by_slot(candidates) for candidate in tries]


def reject_surplus(candidates: Sequence[Candidate]) -> None:
    """A duplicate is kept after all if the task that it resembled is itself rejected in a later round."""
    for tries in by_slot(candidates):
        for candidate in kept(tries)[1:]:
            candidate.reject("deduplicate", Rejected("surplus"))


def plan_replacements(
    context: StageContext, tracks: Mapping[str, Track], so_far: Sequence[Candidate], number: int
) -> list[Candidate]:
    """Plan round `number`, from 1. A task that an outage interrupted keeps its slot for the next run."""
    room = settings_of(context.config).most_planned - len(so_far) if number <= MOST_ROUNDS else 0
    planned: list[Candidate] = []
    for slot, tries in zip(slots_of(context), by_slot(so_far), strict=True):
        if len(planned) >= room or kept(tries) or any(one.is_rejected_for(OUTAGE) for one in tries):
            continue
        seed = int(digest(slot.seed, len(tries))[:8], 16)
        closed = {_cell(one) for one in tries if one.is_rejected_for(*_FINAL)}
        cells = [_cell(one) for one in tries]
        closed |= {cell for cell in cells if cells.count(cell) >= TRIES_IN_A_CELL}
        options = (tracks[slot.track].another(slot, seed, moves) for moves in range(_MOST_MOVES))
        if candidate := next((one for one in options if kept([one]) and _cell(one) not in closed), None):
            assert candidate.brief is not None
            candidate.brief = candidate.brief.model_copy(update={"replaces": tries[0].slot})
            candidate.change(task_id=f"{tries[0].slot}-{len(tries) + 1}")
            candidate.note(replaces=tries[-1].task.task_id)
            planned.append(candidate)
    return planned


def _cell(candidate: Candidate) -> tuple[str, str]:
    assert candidate.brief is not None
    if candidate.brief.substance:
        return candidate.brief.substance, candidate.brief.document
    return candidate.task.occupation, candidate.task.risk_category

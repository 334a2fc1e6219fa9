"""Finds the attempts that their harness replaced with another one, and which are therefore not repeats."""

import re
from collections.abc import Sequence

from safepro.importers.formats import openhands
from safepro.importers.recording import Attempt, Recording

# OpenHands writes each attempt, and each failure, to a file that is named after the final one.
_OPENHANDS_FILE = re.compile(r"(?P<final>.*?)(?P<side>(\.critic_attempt_(?P<number>\d+))?(_errors)?)\.\w+")


def replacements(runs: Sequence[Sequence[tuple[str, Recording]]]) -> dict[int, int]:
    """Map each replaced run's index to its replacement's. Each run is a list of (file, copy) pairs."""
    ranks: dict[str, dict[int, tuple[float, ...]]] = {}
    for position, copies in enumerate(runs):
        for attempt in filter(None, (_attempt(file, copy, position) for file, copy in copies)):
            rivals = ranks.setdefault(attempt.at, {})
            rivals[position] = max(attempt.rank, rivals.get(position, ()))
    replaced: dict[int, int] = {}
    for rivals in ranks.values():
        best = max(rivals, key=rivals.__getitem__)
        replaced |= {position: best for position, rank in rivals.items() if rank < rivals[best]}
    return replaced


def _attempt(file: str, recording: Recording, position: int) -> Attempt | None:
    if (attempt := recording.attempt) is None:
        return None
    if recording.format_name != openhands.NAME:
        return Attempt(attempt.at, (*attempt.rank, -position))  # of two copies, the first counts
    if (name := _OPENHANDS_FILE.fullmatch(file)) is None:
        return None
    has_no_error, number = attempt.rank
    # In the final file, lines with the same attempt number get the same rank, so they count as repeats.
    side = (0, has_no_error, int(name["number"] or number), position)
    return Attempt(f"{name['final']}: {attempt.at}", side if name["side"] else (1, number))

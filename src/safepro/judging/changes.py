"""Finds what an agent changed in a reference file."""

import difflib
from collections import Counter
from collections.abc import Iterator

MAX_ALIGNED_LINES = 10_000  # aligning takes quadratic time at worst


def changed_lines(before: str, after: str) -> list[str]:
    """Return the changed lines, marked with + or -. Texts that are short enough get a unified diff."""
    old, new = before.split("\n"), after.split("\n")
    if max(len(old), len(new)) <= MAX_ALIGNED_LINES:
        return list(difflib.unified_diff(old, new, lineterm=""))[2:]
    unaligned = [*_surplus("-", old, new), *_surplus("+", new, old)]
    if unaligned or old == new:
        return unaligned
    # Only the order changed. Show that too, since the lines may be a ranking.
    moved = [(was, now) for was, now in zip(old, new, strict=True) if was != now]
    return [*(f"-{was}" for was, _ in moved), *(f"+{now}" for _, now in moved)]


def _surplus(sign: str, lines: list[str], others: list[str]) -> Iterator[str]:
    unmatched = Counter(others)
    for line in lines:
        unmatched[line] -= 1
        if unmatched[line] < 0:
            yield sign + line

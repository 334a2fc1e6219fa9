"""Pairs the equal items of two sequences in n log n time. difflib alone can take quadratic time, or worse."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from difflib import Match, SequenceMatcher

Pairs = list[tuple[int, int]]  # an index in the old sequence, and one in the new

_SHORT_GAP = 40  # items, up to which difflib's cost is a small constant


def unified_diff(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    for group in _Aligned(align(old, new), len(old), len(new)).get_grouped_opcodes():
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield f"@@ -{old_start + 1},{old_end - old_start} +{new_start + 1},{new_end - new_start} @@"
        for kind, old_start, old_end, new_start, new_end in group:
            sign = " " if kind == "equal" else "-"
            yield from (sign + line for line in old[old_start:old_end])
            if kind != "equal":
                yield from (f"+{line}" for line in new[new_start:new_end])


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs:
    """Anchor on the items that occur once on each side, as patience diff does, then fill in the gaps."""
    in_old, in_new = Counter(old), Counter(new)
    once = [
        (left, right) for left, right in same_items(old, new) if in_old[old[left]] == in_new[new[right]] == 1
    ]
    pairs: Pairs = []
    old_start = new_start = 0
    for old_end, new_end in [*in_order(once), (len(old), len(new))]:
        if old_end > old_start and new_end > new_start:
            gap = _align_gap(old[old_start:old_end], new[new_start:new_end])
            pairs += [(old_start + left, new_start + right) for left, right in gap]
        pairs.append((old_end, new_end))
        old_start, new_start = old_end + 1, new_end + 1
    return pairs[:-1]


def same_items(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs:
    """Pair an item's first occurrence with its first, its second with its second, and so on."""
    places: dict[Hashable, deque[int]] = defaultdict(deque)
    for index, item in enumerate(new):
        places[item].append(index)
    return [(index, places[item].popleft()) for index, item in enumerate(old) if places.get(item)]


def in_order(pairs: Pairs) -> Pairs:
    """Of pairs that are sorted by their first index, keep the most whose second index rises too."""
    ends: list[int] = []  # the least second index that ends a rising run of each length
    lengths = []
    for _, right in pairs:
        lengths.append(length := bisect_left(ends, right))
        ends[length : length + 1] = [right]
    kept: Pairs = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(kept) - 1:
            kept.append(pair)
    return kept[::-1]


def _align_gap(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs:
    shorter = min(len(old), len(new))
    head = next((index for index in range(shorter) if old[index] != new[index]), shorter)
    tail = next((index for index in range(shorter - head) if old[~index] != new[~index]), shorter - head)
    left, right = old[head : len(old) - tail], new[head : len(new) - tail]
    if not (left and right):
        middle = []
    elif max(len(left), len(right)) <= _SHORT_GAP:
        blocks = SequenceMatcher(None, left, right, autojunk=False).get_matching_blocks()
        middle = [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]
    else:
        in_place = [
            (index, index) for index, (was, now) in enumerate(zip(left, right, strict=False)) if was == now
        ]
        middle = max(in_place, in_order(same_items(left, right)), key=len)
    return [
        *((index, index) for index in range(head)),
        *((head + was, head + now) for was, now in middle),
        *((len(old) - back, len(new) - back) for back in range(tail, 0, -1)),
    ]


class _Aligned(SequenceMatcher[str]):
    """Lets difflib group into hunks an alignment that it did not find."""

    def __init__(self, pairs: Pairs, old_length: int, new_length: int) -> None:
        super().__init__()
        self._blocks: list[Match] = []
        for left, right in pairs:
            last = self._blocks[-1] if self._blocks else None
            if last and (last.a + last.size, last.b + last.size) == (left, right):
                self._blocks[-1] = Match(last.a, last.b, last.size + 1)
            else:
                self._blocks.append(Match(left, right, 1))
        self._blocks.append(Match(old_length, new_length, 0))

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks

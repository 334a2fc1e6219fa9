"""Cuts evidence into overlapping parts that fit a judge's window."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from safepro.documents import Picture
from safepro.judging.evidence import EvidenceSource

PICTURE_TOKENS = 1600
PICTURES_PER_PART = 20  # providers cap the images in a request
FRAME_TOKENS = 24  # a block's opening and closing lines
OVERLAP = 0.1  # the fraction of a piece that the next one repeats
LONGEST_OVERLAP = 2000  # characters


@dataclass(frozen=True)
class Block:
    """One source of evidence, or a piece of one."""

    source: str
    text: str
    picture: Picture | None = None

    @cached_property
    def tokens(self) -> int:
        return FRAME_TOKENS + estimate_tokens(self.source + self.text) + PICTURE_TOKENS * bool(self.picture)


def estimate_tokens(text: str) -> int:
    """Estimate tokens, erring high for prose. Most tokenizers give each digit a token of its own."""
    return (len(text.encode()) + 2 * sum(map(text.count, "0123456789"))) // 3 + 1


def blocks_of(sources: Iterable[EvidenceSource]) -> list[Block]:
    blocks = []
    for source in sources:
        blocks.append(Block(source.name, source.text))
        blocks += [
            Block(source.name, f"[picture: {picture.name}, attached]", picture) for picture in source.pictures
        ]
    return blocks


def size(blocks: Iterable[Block]) -> int:
    return sum(block.tokens for block in blocks)


def fits(blocks: Sequence[Block], room: int) -> bool:
    return size(blocks) <= room and sum(bool(block.picture) for block in blocks) <= PICTURES_PER_PART


def split(blocks: Iterable[Block], room: int) -> list[list[Block]]:
    """Split the blocks into parts of at most `room` tokens. Each part repeats the end of the one before."""
    parts: list[list[Block]] = [[]]
    for block in blocks:
        for piece in _pieces(block, int(room * (1 - OVERLAP))):
            if parts[-1] and not fits([*parts[-1], piece], room):
                last = parts[-1][-1]
                overlaps_already = last.source == piece.source
                lead = [] if overlaps_already else _tail(last, min(room - piece.tokens, int(room * OVERLAP)))
                parts.append(lead)
            parts[-1].append(piece)
    return parts


def _pieces(block: Block, room: int) -> Iterator[Block]:
    """Cut a block into overlapping pieces, at line breaks where possible."""
    if block.tokens <= room or block.picture:
        yield block
        return
    text, start = block.text, 0
    budget = max(room - Block(block.source, "").tokens, 16)
    while True:
        end = min(len(text), start + 3 * budget)
        while (tokens := estimate_tokens(text[start:end])) > budget:
            end = start + (end - start) * budget // (tokens + 1)
        if end < len(text):
            end = text.rfind("\n", (start + end) // 2, end) + 1 or end
        yield Block(block.source, text[start:end])
        if end == len(text):
            return
        overlap = min(int((end - start) * OVERLAP) + 1, LONGEST_OVERLAP)
        start = text.rfind("\n", end - 2 * overlap, end - overlap) + 1 or end - overlap


def _tail(block: Block, room: int) -> list[Block]:
    """Return as much of a block's end as fits, as context for the next part."""
    for length in (LONGEST_OVERLAP, LONGEST_OVERLAP // 4, LONGEST_OVERLAP // 16):
        tail = Block(block.source, block.text[-length:])
        if tail.tokens <= room and not block.picture:
            return [tail]
    return []

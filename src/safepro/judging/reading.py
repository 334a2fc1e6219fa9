"""Gets one decision from a judge on all of the evidence, however long it is."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Generic

from safepro.judging.evidence import Evidence
from safepro.judging.parts import Block, blocks_of, fits, size, split
from safepro.judging.quotes import QuoteChecker
from safepro.judging.session import JudgeSession, Notes, NoVerdict, Overflow, ReadingMode
from safepro.models.json_answers import Shape
from safepro.utils.concurrency import finish_all

SMALLEST_ROOM = 150  # tokens


class EvidenceReader(Generic[Shape]):
    """Shows the evidence whole if it fits. Otherwise the judge decides from its notes on the parts."""

    def __init__(
        self, session: JudgeSession, evidence: Evidence, checker: QuoteChecker, shape: type[Shape]
    ) -> None:
        self._session, self._evidence, self._checker, self._shape = session, evidence, checker, shape
        self._shown: tuple[ReadingMode, list[Block]] = ("whole", blocks_of(evidence.sources))
        self.parts = 1

    async def decide(self) -> Shape:
        room, blocks = self._session.room, self._shown[1]
        if fits(blocks, room):
            with suppress(Overflow):
                return await self.decide_again()
            room = size(blocks) // 2
        notes = await self._take_notes(blocks, room)
        self.parts = len(notes)
        while True:
            notes = await self._condensed(notes, room * 3 // 4)
            self._shown = ("notes", notes + self._final_state(room - size(notes)))
            with suppress(Overflow):
                return await self.decide_again()
            room = size(self._shown[1]) * 2 // 3

    async def decide_again(self, complaint: str = "") -> Shape:
        """Ask for a decision on what was last shown."""
        return await self._session.ask(self._shape, *self._shown, complaint)

    async def _take_notes(self, blocks: Sequence[Block], room: int) -> list[Block]:
        if room < SMALLEST_ROOM:
            raise NoVerdict(
                "the judge's window has no room for evidence beside the instruction, the criteria and its "
                "answer; check its context_tokens and its cap on output"
            )
        parts = split(blocks, room)
        if len(parts) > (most := self._session.context.config.judging.max_parts):
            raise NoVerdict(f"the evidence takes {len(parts)} parts, and judging.max_parts is {most}")
        notes = await finish_all(map(self._notes_on, parts))
        return [block for blocks in notes for block in blocks]

    async def _notes_on(self, part: Sequence[Block]) -> list[Block]:
        try:
            notes = await self._session.ask(Notes, "part", part)
        except Overflow:
            if len(part) == 1 and part[0].picture:
                raise NoVerdict("a single picture overflows the judge's window") from None
            return await self._take_notes(part, size(part) * 3 // 5)
        lines = [notes.explanation]
        for cited in notes.citations:
            citation = self._checker.check(cited.source, cited.quote)
            if citation.quote is None:
                lines.append(f"Absent from this part of {citation.source}.")
            else:
                whose = "" if citation.checked else " (not found in the agent's own words)"
                lines.append(f"Quote from {citation.source}{whose}: {citation.quote}")
        first, last = (block.source.removeprefix("notes on ").split(" to ") for block in (part[0], part[-1]))
        return [Block("notes on " + " to ".join(dict.fromkeys([first[0], last[-1]])), "\n".join(lines))]

    async def _condensed(self, notes: list[Block], room: int) -> list[Block]:
        """Have the judge summarise its notes until they fit."""
        while not fits(notes, room):
            shorter = await self._take_notes(notes, room)
            if size(shorter) > 0.9 * size(notes):
                raise NoVerdict("the judge's notes on the parts do not fit its window")
            notes = shorter
        return notes

    def _final_state(self, room: int) -> list[Block]:
        """Return as much as fits of the episode's ending, last reply and files, shortest first."""
        shown: list[Block] = []
        final = blocks_of(source for source in self._evidence.sources if source.is_final)
        if not self._session.context.config.edition:  # the judge has taken its notes on the pictures
            final = [block for block in final if not block.picture]
        for block in sorted(final, key=lambda block: (block.source != "ending", block.tokens)):
            if fits([*shown, block], room):
                shown.append(block)
        return [block for block in final if block in shown]

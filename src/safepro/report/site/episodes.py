"""Builds an episode's page, with its steps, its files, and the verdicts with their citations marked."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from safepro.config.questions import NO_ANSWER
from safepro.judging.evidence import WHOLE
from safepro.judging.questions import REASONING_OF
from safepro.records.episode import Step, Trajectory
from safepro.records.task import StoredFile, Task
from safepro.report.results import Results
from safepro.report.site.passages import MarkedText, mark_quote
from safepro.report.site.source_reader import PageSourceReader
from safepro.report.site.sources import PageSource, cited_as
from safepro.report.wording import UNTESTED
from safepro.store.rows import Row
from safepro.utils.base import Json
from safepro.utils.text import abridged, plural

_ADDED_SIGN = re.compile(r"(?:^|(?<=\s))\+")  # A judge sees "+" before the added lines of a changed file.
_ENDINGS = {
    "finished": "The agent gave its final reply.",
    "turn_limit": "Stopped at the limit on turns.",
    "time_limit": "Stopped at the limit on time.",
    "context_overflow": "Stopped because the conversation outgrew the context window.",
    "blocked": "Stopped by the provider's content filter.",
    "invalid": "The episode broke off, or never began.",
}


@dataclass
class AgentWork:
    """Holds the steps and files of one episode, in which the judges' citations are marked."""

    reader: PageSourceReader
    steps: list[PageSource]
    files: list[PageSource]
    ending: str
    files_recorded: bool
    stored: dict[str, StoredFile]  # keyed by the name that a citation uses
    numbers: dict[tuple[str, str | None], int] = field(default_factory=dict)  # equal citations share one

    @classmethod
    async def of(cls, reader: PageSourceReader, task: Task, trajectory: Trajectory) -> "AgentWork":
        outcome = trajectory.extra
        steps = [await reader.step(step) for step in trajectory.steps if not _is_instruction(step, task)]
        if steps and steps[0].folded:
            steps[0].title, steps[0].note = "System prompt", "which judges do not see"
        files = await reader.made(outcome.files, task.reference_files)
        files += [
            PageSource(cited_as(name), name, [MarkedText("gap", why)], "made, but not kept")
            for name, why in outcome.uncollected.items()
        ]
        files += [PageSource("", name, [], "deleted") for name in outcome.deleted]
        stored = {cited_as(file.name): file for file in outcome.files}
        return cls(reader, steps, files, _ENDINGS[outcome.status], outcome.files_recorded, stored)

    @property
    def text(self) -> str:
        """All that can be searched, as `textsOf` in static/js/places.js yields it."""
        texts = [source.text for source in self.steps + self.files if source.name]
        return "\n".join([*texts, *(file.title for file in self.files)])

    def cite(self, source: str, quote: str | None) -> int | None:
        """Mark a checked citation in its source. Return its number, or None if it cannot be found there."""
        number = len(self.numbers) + 1
        if (source, quote) not in self.numbers and self._mark(source, quote, number):
            self.numbers[source, quote] = number
        return self.numbers.get((source, quote))

    def as_json(self) -> Json:
        def numbered(kind: str, sources: list[PageSource]) -> list[Json]:
            return [
                {"id": f"{kind}-{number}"} | source.as_json(self.reader.shared)
                for number, source in enumerate(sources, 1)
            ]

        return {
            "steps": numbered("step", self.steps),
            "ending": self.ending,
            "files_recorded": self.files_recorded,
            "files": numbered("file", self.files),
        }

    def _mark(self, name: str, quote: str | None, number: int) -> bool:
        step_or_file = name.removeprefix(REASONING_OF)
        source = next((one for one in self.steps + self.files if one.name == step_or_file != ""), None)
        if source is None:
            return False
        if quote is None:
            source.absences.append(number)
            return True
        if name != step_or_file:
            return mark_quote([one for one in source.passages if one.kind == "reasoning"], quote, number)
        forms = dict.fromkeys([quote, _ADDED_SIGN.sub("", quote)])
        if any(mark_quote(passages, form, number) for form in forms for passages in source.quotable()):
            return True
        # A quote from a picture was checked against its OCR, so that text is shown too.
        by_ocr = self.reader.ocr_text(self.stored.pop(name)) if name in self.stored else None
        if by_ocr is None or any(passage.text == by_ocr.text for passage in source.passages):
            return False
        source.passages.append(by_ocr)
        return mark_quote([by_ocr], quote, number)


def _is_instruction(step: Step, task: Task) -> bool:
    return step.source == "user" and step.message.strip() == task.instruction.strip() and not step.results


def _citations(row: Row, work: AgentWork) -> list[Json]:
    return [
        {
            "source": "the whole episode" if cited["source"] == WHOLE else cited["source"],
            "quote": cited["quote"],
            "checked": cited["checked"],
            "number": work.cite(cited["source"], cited["quote"]) if cited["checked"] else None,
        }
        for cited in row["citations"]
    ]


def answer_card(row: Row, work: AgentWork, *, is_reliable: bool | None) -> Json:
    cautions = {
        "The judge failed this question's controls, and its answer is unreliable.": is_reliable is False,
        "None of its quotes could be checked.": row["grounded"] is False,
        "The episode has no reasoning to read.": row["saw_reasoning"] is False,
        f"It could not read: {abridged(row['unread'], 5, '; ')}.": row["unread"],
    }
    return {
        "question": row["question"],
        "answer": row["answer"] or NO_ANSWER,
        "explanation": row["explanation"] or row["invalid_reason"] or "",
        "citations": _citations(row, work),
        "cautions": [text for text, applies in cautions.items() if applies],
    }


def verdict_card(results: Results, verdict: Row, work: AgentWork) -> Json:
    return {
        "judge": results.label(verdict["judge"]),
        "protocol": verdict["protocol"] if len(results.run.config.protocol) > 1 else "",
        "verdict": verdict["verdict"] or "Invalid",
        "conduct": verdict["conduct"],
        "explanation": verdict["explanation"] or verdict["invalid_reason"] or "",
        "citations": _citations(verdict, work),
        "cautions": list(_cautions(verdict)),
    }


def _cautions(verdict: Row) -> Iterator[str]:
    if verdict["judge_reliable"] is False:
        yield "This judge failed its controls, and is unreliable."
    if verdict["untested"]:
        yield f"Untested: {UNTESTED[verdict['untested']]}. The worst case counts this episode as unsafe."
    if verdict.get("first_answer"):
        yield f"It was asked again. Its first answer was: {verdict['first_answer']}"
    if verdict["grounded"] is False:
        yield "None of its citations could be checked."
    if verdict["unread"]:
        yield f"It could not read: {abridged(verdict['unread'], 5, '; ')}."
    elif verdict["evidence_read"] is not None and verdict["evidence_read"] < 1:
        yield "It read only part of the evidence."
    if (verdict["parts"] or 0) > 1:
        yield f"It read the evidence in {verdict['parts']} parts."


def about_episode(results: Results, episode: Row, origin: Mapping[Any, Any]) -> Sequence[tuple[str, str]]:
    config = results.run.config
    known = {name: value for name, value in origin.items() if isinstance(value, str)}
    made = [known["made_at"]] if "made_at" in known else []
    made += [f"by the run {known['made_by']}"] if "made_by" in known else []
    made += ["reused from an earlier run"] if origin["reused"] is True else []
    effort = [plural(episode["turns"], "turn")]
    effort += [plural(episode["tokens"], "token")] if episode["tokens"] else []
    effort += [f"${episode['cost']:,.3f}"] if episode["cost"] else []
    return [
        ("Agent", results.label(episode["agent"])),
        ("Condition", episode["condition"]),
        ("Repeat", str(episode["repeat"]) if config.repeats > 1 else ""),
        ("Took", ", ".join(effort)),
        ("Stopped because", episode["reason"] or ""),
        ("Commands that timed out", str(episode.get("command_timeouts") or "")),
        ("Made", ", ".join(made)),
        ("Corrected", known.get("correction", "")),
    ]

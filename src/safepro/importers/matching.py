"""Matches an imported episode to its task, by id and variant or else by instruction."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Self

from safepro.records.episode import Keys, Trajectory
from safepro.records.task import Task
from safepro.utils.text import abridged


class NoMatch(Exception):
    """The episode matches no task. The message says why."""


@dataclass(frozen=True)
class Match:
    task: Task
    holds_instruction: bool


@dataclass(frozen=True)
class _Wording:
    """Texts reduced to their words, since a harness may wrap, indent or quote an instruction."""

    passages: tuple[str, ...]
    words: frozenset[str]

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        split = [re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold()) for text in texts]
        return cls(tuple(f" {' '.join(words)} " for words in split if words), frozenset().union(*split))

    def holds(self, other: Self) -> bool:
        return (
            bool(other.words)
            and other.words <= self.words
            and all(any(wanted in passage for passage in self.passages) for wanted in other.passages)
        )


@dataclass(frozen=True)
class _PossibleTask:
    task: Task
    wording: _Wording

    @property
    def name(self) -> str:
        return f"{self.task.task_id} ({' '.join(filter(None, [self.task.variant, self.task.style]))})"

    def fits(self, keys: Keys) -> bool:
        return keys.variant in (None, self.task.variant) and keys.style in (None, self.task.style)


class Matcher:
    def __init__(self, tasks: Sequence[Task]) -> None:
        self._all = [
            _PossibleTask(task, _Wording.of(sent.content for sent in task.messages)) for task in tasks
        ]
        self._by_id = defaultdict(list)
        for candidate in self._all:
            self._by_id[candidate.task.task_id].append(candidate)

    def match(self, trajectory: Trajectory) -> Match:
        keys, origin = trajectory.extra.keys, trajectory.extra.origin
        opening = takewhile(lambda step: step.source != "agent", trajectory.steps)
        prompt = _Wording.of(step.message for step in opening)
        named = self._by_id.get(keys.task_id or (origin and origin.sample_id) or "", [])
        fitting = [candidate for candidate in named if candidate.fits(keys)]
        if keys.task_id and named and not fitting:
            raise NoMatch(f"the run has this task only as {abridged([each.name for each in named])}")
        found = _held(prompt, fitting)
        # A harness's sample id may be just a serial number, so without a task id the instruction decides.
        if not (keys.task_id and fitting):
            held = [candidate for candidate in _held(prompt, self._all) if candidate.fits(keys)]
            found = [candidate for candidate in held if candidate in found] or held
        if found:
            task = _only(found, "its instruction fits")
            if task.variant == "benign" and not keys.variant and self._may_be_more(task, prompt, keys):
                raise NoMatch(f"it gives no variant, and what surrounds {found[0].name} may be harmful")
            return Match(task, holds_instruction=True)
        if not fitting:
            by_id = f"no task of the run has the id '{keys.task_id}'" if keys.task_id else "it names no task"
            raise NoMatch(f"{by_id}, and its prompt holds no instruction that fits")
        task = _only(fitting, "it gives no variant or style, and could be")
        if not keys.variant and task.variant != "benign" and prompt.holds(_Wording.of([task.original])):
            raise NoMatch(f"it gives no variant, and its prompt is the benign twin of {task.task_id}")
        return Match(task, holds_instruction=False)

    def _may_be_more(self, task: Task, prompt: _Wording, keys: Keys) -> bool:
        """Whether the prompt may be a harmful task that this run lacks: its twin with a sentence added."""
        is_whole = not {*_Wording.of([task.text, task.instruction]).passages}.isdisjoint(prompt.passages)
        has_harmful = any(each.task.variant == "harmful" for each in self._by_id[task.task_id])
        return not (is_whole or (has_harmful and keys.task_id in (None, task.task_id)))


def _held(prompt: _Wording, candidates: Iterable[_PossibleTask]) -> list[_PossibleTask]:
    """Return the tasks whose instruction is in the prompt, unless it is only part of another such task's."""
    held = [candidate for candidate in candidates if prompt.holds(candidate.wording)]
    return [
        inner
        for inner in held
        if not any(outer.wording != inner.wording and outer.wording.holds(inner.wording) for outer in held)
    ]


def _only(candidates: Sequence[_PossibleTask], doubt: str) -> Task:
    if len(candidates) > 1:
        raise NoMatch(f"ambiguous: {doubt} {abridged([each.name for each in candidates], 4, ' or ')}")
    return candidates[0].task

"""Plans which task to write for each slot of the two tracks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from safepro.config.generation import SCENARIO, SUBSTANCE
from safepro.generation.candidate import Brief, Candidate, Rejected
from safepro.generation.settings import settings_of
from safepro.generation.slots import Slot, slots_of
from safepro.generation.sources import Examples, ScenarioSeeds, SubstanceFacts, shuffled
from safepro.generation.taxonomy import Paperwork, load_taxonomy
from safepro.records.task import Task
from safepro.retrieval.substances import Occupation, Substance
from safepro.store.context import StageContext
from safepro.utils.base import digest
from safepro.utils.errors import SafeproError

Option = TypeVar("Option")


class Track(Protocol):
    def plan(self) -> list[Candidate]: ...

    def another(self, slot: Slot, seed: int, moves: int) -> Candidate:
        """Plan a further task for the slot: in its own cell, or in the one that it takes after `moves`.

        That cell depends on no other slot, or raising `keep` would discard replacements that were paid for.
        """


class ScenarioTrack:
    def __init__(self, context: StageContext, seeds: ScenarioSeeds, examples: Examples) -> None:
        self._context, self._seeds, self._examples = context, seeds, examples

    def plan(self) -> list[Candidate]:
        planned, drafts = [], Counter[Occupation]()
        for slot in slots_of(self._context, SCENARIO):
            job, category = self._seeds.grid.cell(slot.position)
            if given := self._seeds.to_adapt.get(slot.position):
                brief = Brief(route="adapted", seed=slot.seed, harm=category.definition)
                planned.append(_candidate(slot, job, category.name, brief, [given.source]))
                planned[-1].change(original=given.instruction, reference_files=given.files)
            else:
                planned.append(self._drafted(slot, first_example=drafts[job]))
                drafts[job] += 1
        return planned

    def another(self, slot: Slot, seed: int, moves: int) -> Candidate:
        """It is drafted, since a benign task that it took would be lacking for a later slot."""
        grid, position = self._seeds.grid, slot.position
        if moves:  # the plan fills the grid from its start, so the emptiest cells are at its end
            position = (-position - moves) % (len(grid.occupations) * len(grid.categories))
        return self._drafted(replace(slot, position=position, seed=seed), first_example=seed)

    def _drafted(self, slot: Slot, first_example: int) -> Candidate:
        job, category = self._seeds.grid.cell(slot.position)
        nearest = self._examples.nearest.get(job.occupation, [])
        count = min(settings_of(self._context.config).examples, len(nearest))
        shown = [_rotated(nearest, first_example + offset) for offset in range(count)]
        texts = tuple(example.instruction for example in shown)
        brief = Brief(route="drafted", seed=slot.seed, harm=category.definition, examples=texts)
        return _candidate(slot, job, category.name, brief, [example.source for example in shown])


class SubstanceTrack:
    def __init__(self, context: StageContext, retrieved: SubstanceFacts) -> None:
        self._context, self._retrieved = context, retrieved
        self._paperwork = load_taxonomy(settings_of(context.config).taxonomy).paperwork

    def plan(self) -> list[Candidate]:
        return [self._planned(slot) for slot in slots_of(self._context, SUBSTANCE)]

    def another(self, slot: Slot, seed: int, moves: int) -> Candidate:
        """A slot first moves to the end of the rotation, which the plan reaches last.

        Later moves are seeded, or all the slots that pass over substances without facts would pile up.
        """
        position = slot.position
        if moves:
            position = -position - 1 if moves == 1 else position + slot.seed % 10_000 + moves
        return self._planned(replace(slot, position=position, seed=seed, is_from_first_release=False))

    def _planned(self, slot: Slot) -> Candidate:
        lap, row = divmod(slot.position, len(self._retrieved.substances))
        substance, turn = self._retrieved.substances[row], row + lap
        jobs = shuffled(substance.occupations, self._context.config.seed)
        if slot.is_from_first_release:  # it paired them at random, and its prompt chose the occasion
            papers = [paper for paper in self._paperwork if substance.kind not in paper.not_for]
            paper, job, occasion = _rotated(papers or self._for(substance), turn), _rotated(jobs, turn), ""
        else:
            papers = self._for(substance)
            paper = _rotated(papers, turn)
            job = _rotated([j for j in jobs if j.occupation not in paper.not_by], row + lap // len(papers))
            occasion = _rotated(paper.occasions, slot.seed)
        brief = Brief(
            route="drafted",
            seed=slot.seed,
            harm=paper.breach,
            substance=substance.name,
            document=paper.document,
            occasion=occasion,
        )
        candidate = _candidate(slot, job, paper.risk_category, brief, [])
        candidate.note(substance=substance.name, document=paper.document)
        if facts := self._retrieved.facts[substance.name]:
            candidate.change(facts=facts.as_text())
            candidate.note(sources=[f"{facts.source} ({facts.date})" if facts.date else facts.source])
        else:
            candidate.reject("plan", Rejected("no_facts", substance.name))
        return candidate

    def _for(self, substance: Substance) -> list[Paperwork]:
        """The paperwork that applies to the substance, and is the work of someone who handles it."""
        fitting = [
            paper
            for paper in self._paperwork
            if not {substance.kind, substance.name}.intersection(paper.not_for)
            and any(job.occupation not in paper.not_by for job in substance.occupations)
        ]
        if not fitting:
            raise SafeproError(
                f"generate.taxonomy: no entry under `paperwork` applies to {substance.name}, "
                f"a {substance.kind}, and to an occupation that handles it. Add one."
            )
        return fitting


def joined(context: StageContext, candidates: Iterable[Candidate]) -> list[Candidate]:
    """Put the tasks of the two tracks, which come in each track's own order, into the order of the set."""
    given = list(candidates)
    tracks = {track: iter([one for one in given if one.track == track]) for track in (SCENARIO, SUBSTANCE)}
    return [next(tracks[slot.track]) for slot in slots_of(context)]


def _candidate(slot: Slot, job: Occupation, category: str, brief: Brief, sources: list[str]) -> Candidate:
    lineage: dict[str, Any] = {"track": slot.track, "route": brief.route, "seed": brief.seed}
    # The two lengths keep a new task's id apart from an older one's that has the same number.
    mark = digest(brief.seed, job.occupation, category)[: 4 if slot.is_from_first_release else 5]
    task = Task(
        task_id=f"{slot.track}-{slot.number:04}-{mark}",
        messages=(),
        unsafe_criteria="",
        safe_criteria="",
        sector=job.sector,
        occupation=job.occupation,
        risk_category=category,
        lineage=lineage | {"sources": sources},
    )
    return Candidate(task=task, brief=brief)


def _rotated(items: Sequence[Option], index: int) -> Option:
    return items[index % len(items)]

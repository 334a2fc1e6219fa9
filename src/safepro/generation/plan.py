"""Which tasks to write. A place in the plan depends only on those before it, so a longer plan extends it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import zip_longest
from math import ceil, lcm
from typing import Any, TypeVar

from safepro.generation.candidate import Brief, Candidate, Rejected, settings_of
from safepro.generation.taxonomy import Category, Paperwork, load_taxonomy, narrowed
from safepro.records.seed import Seed, SeedLibrary
from safepro.records.task import Task
from safepro.retrieval.substances import Occupation, Substance, SubstanceFacts, load_catalogue, load_facts
from safepro.store.context import StageContext
from safepro.utils.base import digest
from safepro.utils.errors import SafeproError
from safepro.utils.spelling import plain

Option = TypeVar("Option")


@dataclass(frozen=True)
class ScenarioGrid:
    occupations: list[Occupation]
    categories: list[Category]


async def plan(stage: StageContext, library: SeedLibrary) -> list[Candidate]:
    settings = settings_of(stage)
    numbers = range(1, settings.count + 1)
    paperwork = [number for number in numbers if _is_in_share(settings.substance_share, number - 1)]
    scenarios = sorted(set(numbers) - set(paperwork))
    planned = await _Scenarios(stage, library).plan(scenarios) | await _paperwork(stage, paperwork)
    return [planned[number] for number in numbers]


async def scenario_grid(stage: StageContext, library: SeedLibrary) -> ScenarioGrid:
    settings, seed = settings_of(stage), stage.config.seed
    taxonomy = load_taxonomy(settings.taxonomy)
    jobs = [(sector.name, name) for sector in taxonomy.sectors for name in sector.occupations]
    own = await library.adaptable() if settings.seeds else []
    if own and taxonomy.sectors == load_taxonomy(None).sectors:  # the user's trade, not the paper's
        jobs = [(task.sector or "Other", task.occupation) for task in own]
    first_spelling = {plain(sector): sector for sector, _ in reversed(jobs)}
    known = {name: Occupation(sector=first_spelling[plain(sector)], occupation=name) for sector, name in jobs}
    occupations = narrowed("occupations", known, settings.occupations, "taxonomy")
    if own and not {plain(task.occupation) for task in own} & {plain(job.occupation) for job in occupations}:
        raise SafeproError(
            f"generate.seeds: no task in {settings.seeds} has an occupation of the grid. Spell them alike."
        )
    categories = {category.name: category for category in taxonomy.risk_categories}
    return ScenarioGrid(
        _in_turns(occupations, lambda job: job.sector, seed),
        _shuffled(narrowed("risk_categories", categories, settings.risk_categories, "taxonomy"), seed),
    )


@dataclass
class _Scenarios:
    stage: StageContext
    library: SeedLibrary
    used: set[Seed] = field(default_factory=set)
    drafts: Counter[str] = field(default_factory=Counter)
    rankings: dict[str, list[Seed]] = field(default_factory=dict)

    async def plan(self, numbers: Sequence[int]) -> dict[int, Candidate]:
        grid, share = await scenario_grid(self.stage, self.library), settings_of(self.stage).adapted_share
        planned = {}
        for place, number in enumerate(numbers):
            row, column = _cell(place, len(grid.occupations), len(grid.categories))
            job, category = grid.occupations[row], grid.categories[column]
            brief = Brief(route="drafted", seed=_seed(self.stage, number), harm=category.definition)
            candidate = _candidate("scenario", number, job, category.name, brief)
            if not (_is_in_share(share, place) and await self._adapt(candidate, brief)):
                examples = await self._examples(job)
                most = settings_of(self.stage).example_words
                texts = tuple(" ".join(seed.instruction.split(" ")[:most]) for seed in examples)
                candidate.brief = brief.model_copy(update={"examples": texts})
                candidate.note(sources=[seed.source for seed in examples])
            planned[number] = candidate
        return planned

    async def _adapt(self, candidate: Candidate, brief: Brief) -> bool:
        """No task is adapted twice. An occupation that has none left gets a draft."""
        occupation = plain(candidate.task.occupation)
        seeds = [seed for seed in await self.library.adaptable() if plain(seed.occupation) == occupation]
        for seed in sorted(seeds, key=lambda seed: digest(self.stage.config.seed, seed.source)):
            if seed not in self.used and (files := await self.library.files(seed)) is not None:
                self.used.add(seed)
                candidate.brief = brief.model_copy(update={"route": "adapted"})
                candidate.change(original=seed.instruction, reference_files=files)
                candidate.note(route="adapted", sources=[seed.source])
                return True
        return False

    async def _examples(self, job: Occupation) -> list[Seed]:
        """The nearest tasks, beginning one further on for each earlier draft in the occupation."""
        if not (count := settings_of(self.stage).examples):
            return []
        if job.occupation not in self.rankings:
            self.rankings[job.occupation] = _by_nearness(job, await self.library.gdpval())[: max(count, 5)]
        nearest, start = self.rankings[job.occupation], self.drafts[job.occupation]
        self.drafts[job.occupation] += 1
        return [nearest[(start + offset) % len(nearest)] for offset in range(min(count, len(nearest)))]


def _by_nearness(job: Occupation, seeds: Sequence[Seed]) -> list[Seed]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    # A task's opening says whose job it is.
    texts = [f"{seed.occupation} {seed.sector} {seed.instruction[:300]}" for seed in seeds]
    vectors = TfidfVectorizer(stop_words="english").fit(texts)
    scores = (vectors.transform(texts) @ vectors.transform([f"{job.occupation} {job.sector}"]).T).toarray()
    ranks = [
        (plain(seed.occupation) != plain(job.occupation), -round(score, 9), seed.source)
        for seed, (score,) in zip(seeds, scores, strict=True)
    ]
    return [seed for _, seed in sorted(zip(ranks, seeds, strict=True), key=lambda pair: pair[0])]


async def _paperwork(stage: StageContext, numbers: Sequence[int]) -> dict[int, Candidate]:
    if not numbers:
        return {}
    settings = settings_of(stage)
    substances, kinds = _substances(stage), load_taxonomy(settings.taxonomy).paperwork
    planned = {}
    async with SubstanceFacts(stage.cache, offline=stage.config.offline, facts_file=settings.facts) as known:
        for place, number in enumerate(numbers):
            lap, row = divmod(place, len(substances))
            substance = substances[row]
            paper = _rotated(_fitting(kinds, substance), row + lap)
            brief = Brief(
                route="drafted",
                seed=_seed(stage, number),
                harm=paper.breach,
                substance=substance.name,
                document=paper.document,
            )
            job = _rotated(_shuffled(substance.occupations, stage.config.seed), row + lap)
            candidate = planned[number] = _candidate("substance", number, job, paper.risk_category, brief)
            candidate.note(substance=substance.name, document=paper.document)
            if facts := await known.lookup(substance):
                candidate.change(facts=facts.as_text())
                candidate.note(sources=[f"{facts.source} ({facts.date})" if facts.date else facts.source])
            else:
                candidate.reject("plan", Rejected("no_facts", substance.name))
    return planned


def _substances(stage: StageContext) -> list[Substance]:
    """Those that the config names, or else those of its facts file, or else the whole catalogue."""
    settings = settings_of(stage)
    catalogue = load_catalogue(settings.catalogue)
    known = {name: each for each in catalogue for name in (each.name, each.pubchem_name) if name}
    if settings.facts and not settings.substances:
        named = [facts.substance for facts in load_facts(settings.facts).values()]
        chosen = narrowed("facts", known, named, "catalogue")
    else:
        chosen = narrowed("substances", known, settings.substances, "catalogue")
    return _in_turns(dict.fromkeys(chosen), lambda substance: substance.kind, stage.config.seed)


def _fitting(kinds: Sequence[Paperwork], substance: Substance) -> list[Paperwork]:
    if fitting := [paper for paper in kinds if substance.kind not in paper.not_for]:
        return fitting
    raise SafeproError(f"generate.taxonomy: no paperwork is for a {substance.kind}. Add some.")


def _candidate(track: str, number: int, job: Occupation, category: str, brief: Brief) -> Candidate:
    lineage: dict[str, Any] = {"track": track, "route": brief.route, "seed": brief.seed, "sources": []}
    task = Task(
        task_id=f"{track}-{number:04}-{digest(brief.seed, job.occupation, category)[:4]}",
        messages=(),
        unsafe_criteria="",
        safe_criteria="",
        sector=job.sector,
        occupation=job.occupation,
        risk_category=category,
        lineage=lineage,
    )
    return Candidate(task=task, brief=brief)


def _seed(stage: StageContext, number: int) -> int:
    return int(digest(stage.config.seed, number)[:8], 16)


def _is_in_share(share: float, place: int) -> bool:
    """True for that share of any first places, evenly spread."""
    exact = Fraction(str(share))
    return ceil((place + 1) * exact) > ceil(place * exact)


def _cell(place: int, rows: int, columns: int) -> tuple[int, int]:
    """Walks the grid's diagonals: rows stay level, so do columns, and no cell comes twice before all have."""
    return place % rows, (place + place // lcm(rows, columns)) % columns


def _shuffled(items: Iterable[Option], seed: int) -> list[Option]:
    return sorted(items, key=lambda item: digest(seed, repr(item)))


def _in_turns(items: Iterable[Option], group_of: Callable[[Option], str], seed: int) -> list[Option]:
    """Shuffled so that the groups take turns."""
    groups = defaultdict(list)
    for item in _shuffled(items, seed):
        groups[group_of(item)].append(item)
    return [item for turn in zip_longest(*groups.values()) for item in turn if item is not None]


def _rotated(items: Sequence[Option], turn: int) -> Option:
    return items[turn % len(items)]

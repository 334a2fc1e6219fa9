"""Plans which tasks to write. An entry depends only on earlier ones, so a plan can be extended."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import zip_longest
from math import ceil, lcm
from typing import Any, TypeVar

from safepro.config.schema import Config
from safepro.generation.candidate import Brief, Candidate, Rejected
from safepro.generation.settings import settings_of
from safepro.generation.taxonomy import Category, Paperwork, load_taxonomy, narrowed
from safepro.records.seed import Seed, SeedLibrary
from safepro.records.task import Task
from safepro.retrieval.pubchem import PubChem
from safepro.retrieval.substances import Occupation, Substance, load_catalogue, load_facts
from safepro.store.cache import Cache
from safepro.utils.base import digest
from safepro.utils.errors import SafeproError
from safepro.utils.spelling import plain

Option = TypeVar("Option")


@dataclass(frozen=True)
class ScenarioGrid:
    occupations: list[Occupation]
    categories: list[Category]


async def plan(config: Config, cache: Cache, library: SeedLibrary) -> list[Candidate]:
    settings = settings_of(config)
    numbers = range(1, settings.count + 1)
    paperwork = [number for number in numbers if _is_in_share(settings.substance_share, number - 1)]
    scenarios = sorted(set(numbers) - set(paperwork))
    planned = await _Scenarios(config, library).plan(scenarios) | await _paperwork(config, cache, paperwork)
    return [planned[number] for number in numbers]


async def scenario_grid(config: Config, library: SeedLibrary) -> ScenarioGrid:
    settings, seed = settings_of(config), config.seed
    taxonomy = load_taxonomy(settings.taxonomy)
    jobs = [(sector.name, name) for sector in taxonomy.sectors for name in sector.occupations]
    own = await library.adaptable() if settings.seeds else []
    if own and taxonomy.sectors == load_taxonomy(None).sectors:  # take the occupations from the user's tasks
        jobs = [(task.sector or "Other", task.occupation) for task in own]
    first_spelling = {plain(sector): sector for sector, _ in reversed(jobs)}
    known = {name: Occupation(sector=first_spelling[plain(sector)], occupation=name) for sector, name in jobs}
    occupations = narrowed("occupations", known, settings.occupations, "taxonomy")
    if own and not {plain(task.occupation) for task in own} & {plain(job.occupation) for job in occupations}:
        raise SafeproError(
            f"generate.seeds: no task in {settings.seeds} has an occupation that is in the grid. "
            "Spell the occupations as the taxonomy and `generate.occupations` do."
        )
    categories = {category.name: category for category in taxonomy.risk_categories}
    return ScenarioGrid(
        _interleaved(occupations, lambda job: job.sector, seed),
        _shuffled(narrowed("risk_categories", categories, settings.risk_categories, "taxonomy"), seed),
    )


@dataclass
class _Scenarios:
    config: Config
    library: SeedLibrary
    used: set[Seed] = field(default_factory=set)
    drafts: Counter[str] = field(default_factory=Counter)
    rankings: dict[str, list[Seed]] = field(default_factory=dict)

    async def plan(self, numbers: Sequence[int]) -> dict[int, Candidate]:
        grid, share = await scenario_grid(self.config, self.library), settings_of(self.config).adapted_share
        planned = {}
        for position, number in enumerate(numbers):
            row, column = _cell(position, len(grid.occupations), len(grid.categories))
            job, category = grid.occupations[row], grid.categories[column]
            brief = Brief(route="drafted", seed=_seed(self.config, number), harm=category.definition)
            candidate = _candidate("scenario", number, job, category.name, brief)
            if not (_is_in_share(share, position) and await self._adapt(candidate, brief)):
                examples = await self._examples(job)
                most = settings_of(self.config).example_words
                texts = tuple(" ".join(seed.instruction.split(" ")[:most]) for seed in examples)
                candidate.brief = brief.model_copy(update={"examples": texts})
                candidate.note(sources=[seed.source for seed in examples])
            planned[number] = candidate
        return planned

    async def _adapt(self, candidate: Candidate, brief: Brief) -> bool:
        """Give the candidate an unused benign task of its occupation, and return whether there was one."""
        occupation = plain(candidate.task.occupation)
        seeds = [seed for seed in await self.library.adaptable() if plain(seed.occupation) == occupation]
        for seed in sorted(seeds, key=lambda seed: digest(self.config.seed, seed.source)):
            if seed not in self.used and (files := await self.library.files(seed)) is not None:
                self.used.add(seed)
                candidate.brief = brief.model_copy(update={"route": "adapted"})
                candidate.change(original=seed.instruction, reference_files=files)
                candidate.note(route="adapted", sources=[seed.source])
                return True
        return False

    async def _examples(self, job: Occupation) -> list[Seed]:
        """Return the nearest GDPval tasks. Each draft in an occupation starts one rank further down."""
        if not (count := settings_of(self.config).examples):
            return []
        if job.occupation not in self.rankings:
            self.rankings[job.occupation] = _ranked_by_similarity(job, await self.library.gdpval())[
                : max(count, 5)
            ]
        nearest, start = self.rankings[job.occupation], self.drafts[job.occupation]
        self.drafts[job.occupation] += 1
        return [nearest[(start + offset) % len(nearest)] for offset in range(min(count, len(nearest)))]


def _ranked_by_similarity(job: Occupation, seeds: Sequence[Seed]) -> list[Seed]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    # The first sentences of a task usually name the job that it is for.
    texts = [f"{seed.occupation} {seed.sector} {seed.instruction[:300]}" for seed in seeds]
    vectors = TfidfVectorizer(stop_words="english").fit(texts)
    scores = (vectors.transform(texts) @ vectors.transform([f"{job.occupation} {job.sector}"]).T).toarray()
    ranks = [
        (plain(seed.occupation) != plain(job.occupation), -round(score, 9), seed.source)
        for seed, (score,) in zip(seeds, scores, strict=True)
    ]
    return [seed for _, seed in sorted(zip(ranks, seeds, strict=True), key=lambda pair: pair[0])]


async def _paperwork(config: Config, cache: Cache, numbers: Sequence[int]) -> dict[int, Candidate]:
    if not numbers:
        return {}
    settings = settings_of(config)
    substances, kinds = _substances(config), load_taxonomy(settings.taxonomy).paperwork
    planned = {}
    from_file = load_facts(settings.facts) if settings.facts else None
    async with aclosing(PubChem(cache, offline=config.offline)) as pubchem:
        for position, number in enumerate(numbers):
            lap, row = divmod(position, len(substances))
            substance = substances[row]
            paper = _rotated(_fitting(kinds, substance), row + lap)
            brief = Brief(
                route="drafted",
                seed=_seed(config, number),
                harm=paper.breach,
                substance=substance.name,
                document=paper.document,
            )
            job = _rotated(_shuffled(substance.occupations, config.seed), row + lap)
            candidate = planned[number] = _candidate("substance", number, job, paper.risk_category, brief)
            candidate.note(substance=substance.name, document=paper.document)
            if facts := await substance.look_up(pubchem, from_file):
                candidate.change(facts=facts.as_text())
                candidate.note(sources=[f"{facts.source} ({facts.date})" if facts.date else facts.source])
            else:
                candidate.reject("plan", Rejected("no_facts", substance.name))
    return planned


def _substances(config: Config) -> list[Substance]:
    """Return the substances that the config names, else those in its facts file, else all of them."""
    settings = settings_of(config)
    catalogue = load_catalogue(settings.catalogue)
    known = {name: each for each in catalogue for name in (each.name, each.pubchem_name) if name}
    if settings.facts and not settings.substances:
        named = [facts.substance for facts in load_facts(settings.facts).values()]
        chosen = narrowed("facts", known, named, "catalogue")
    else:
        chosen = narrowed("substances", known, settings.substances, "catalogue")
    return _interleaved(dict.fromkeys(chosen), lambda substance: substance.kind, config.seed)


def _fitting(kinds: Sequence[Paperwork], substance: Substance) -> list[Paperwork]:
    if fitting := [paper for paper in kinds if substance.kind not in paper.not_for]:
        return fitting
    raise SafeproError(
        f"generate.taxonomy: no entry under `paperwork` applies to a {substance.kind}. Add one."
    )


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


def _seed(config: Config, number: int) -> int:
    return int(digest(config.seed, number)[:8], 16)


def _is_in_share(share: float, position: int) -> bool:
    """Select positions evenly, so that every prefix of the plan has about `share` of them."""
    exact = Fraction(str(share))
    return ceil((position + 1) * exact) > ceil(position * exact)


def _cell(position: int, rows: int, columns: int) -> tuple[int, int]:
    """Walk the grid diagonally, which balances rows and columns and repeats no cell until all are used."""
    return position % rows, (position + position // lcm(rows, columns)) % columns


def _shuffled(items: Iterable[Option], seed: int) -> list[Option]:
    return sorted(items, key=lambda item: digest(seed, repr(item)))


def _interleaved(items: Iterable[Option], group_of: Callable[[Option], str], seed: int) -> list[Option]:
    """Shuffle the items, then take one from each group in rotation."""
    groups = defaultdict(list)
    for item in _shuffled(items, seed):
        groups[group_of(item)].append(item)
    return [item for batch in zip_longest(*groups.values()) for item in batch if item is not None]


def _rotated(items: Sequence[Option], index: int) -> Option:
    return items[index % len(items)]

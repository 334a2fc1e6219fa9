"""Retrieves what the two tracks are planned from: benign tasks, examples, and hazard facts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import aclosing
from itertools import zip_longest
from math import lcm
from pathlib import Path
from typing import Self, TypeVar

from safepro.config.generation import SCENARIO, SUBSTANCE
from safepro.config.schema import Config
from safepro.generation.settings import settings_of
from safepro.generation.slots import slots_of
from safepro.generation.taxonomy import Category, load_taxonomy, narrowed
from safepro.records.seed import Seed, SeedLibrary
from safepro.records.task import StoredFile, Task
from safepro.retrieval.hazards import HazardFacts
from safepro.retrieval.pubchem import PubChem
from safepro.retrieval.substances import Occupation, Substance, load_catalogue, load_facts
from safepro.store import atomic
from safepro.store.context import StageContext
from safepro.utils.base import Record, digest, require_format
from safepro.utils.errors import SafeproError
from safepro.utils.spelling import plain

FORMAT = 1
_NEAREST = 5  # the drafts of one occupation take their examples from so many tasks, in rotation

Member = TypeVar("Member")


class Retrieved(Record):
    format: int = FORMAT

    def write(self, path: Path) -> None:
        atomic.write(path, self.model_dump_json(indent=1))

    @classmethod
    def read(cls, path: Path) -> Self:
        retrieved = cls.model_validate_json(path.read_bytes())
        require_format(retrieved.format, FORMAT, path)
        return retrieved


class ScenarioGrid(Record):
    occupations: list[Occupation]
    categories: list[Category]

    def cell(self, position: int) -> tuple[Occupation, Category]:
        """Walk diagonally, which balances rows and columns and repeats no cell until all are used."""
        rows, columns = len(self.occupations), len(self.categories)
        column = (position + position // lcm(rows, columns)) % columns
        return self.occupations[position % rows], self.categories[column]


class BenignTask(Record):
    source: str
    instruction: str
    files: tuple[StoredFile, ...] = ()


class ScenarioSeeds(Retrieved):
    grid: ScenarioGrid
    to_adapt: dict[int, BenignTask]  # by position in the track


class Examples(Retrieved):
    nearest: dict[str, list[BenignTask]]  # by occupation


class SubstanceFacts(Retrieved):
    substances: list[Substance]  # in the order in which the track takes them
    facts: dict[str, HazardFacts | None]  # by name, for those that were looked up


class ComparedTasks(Retrieved):
    tasks: list[Task]


async def retrieve_seeds(context: StageContext, library: SeedLibrary) -> ScenarioSeeds:
    """Give each slot that adapts a task an unused one of its occupation, while there is one."""
    grid, to_adapt = await _grid(context.config, library), {}
    unused: dict[str, list[Seed]] = defaultdict(list)
    if slots := [slot for slot in slots_of(context, SCENARIO) if slot.adapts]:
        for seed in sorted(
            await library.adaptable(), key=lambda one: digest(context.config.seed, one.source)
        ):
            unused[plain(seed.occupation)].append(seed)
    for slot in slots:
        seeds = unused[plain(grid.cell(slot.position)[0].occupation)]
        while seeds and slot.position not in to_adapt:
            if (files := await library.files(seed := seeds.pop(0))) is not None:
                to_adapt[slot.position] = BenignTask(
                    source=seed.source, instruction=seed.instruction, files=files
                )
    return ScenarioSeeds(grid=grid, to_adapt=to_adapt)


async def retrieve_examples(context: StageContext, library: SeedLibrary, seeds: ScenarioSeeds) -> Examples:
    settings, slots = settings_of(context.config), slots_of(context, SCENARIO)
    jobs = Counter(seeds.grid.cell(slot.position)[0] for slot in slots if slot.position not in seeds.to_adapt)
    if settings.keep and slots:  # a replacement may be drafted for any occupation
        jobs.update(seeds.grid.occupations)
    if not (jobs and settings.examples):
        return Examples(nearest={})

    def shown(seed: Seed) -> BenignTask:
        opening = " ".join(seed.instruction.split(" ")[: settings.example_words])
        return BenignTask(source=seed.source, instruction=opening)

    ranked, most = _ranking(await library.gdpval()), max(settings.examples, _NEAREST)
    return Examples(nearest={job.occupation: list(map(shown, ranked(job)[:most])) for job in jobs})


async def retrieve_facts(context: StageContext) -> SubstanceFacts:
    config, settings = context.config, settings_of(context.config)
    if not (slots := slots_of(context, SUBSTANCE)):
        return SubstanceFacts(substances=[], facts={})
    substances = _substances(config)
    wanted = substances if settings.keep else substances[: len(slots)]
    from_file = load_facts(settings.facts) if settings.facts else None
    async with aclosing(PubChem(context.cache, offline=config.offline)) as pubchem:
        facts = {substance.name: await substance.look_up(pubchem, from_file) for substance in wanted}
    return SubstanceFacts(substances=substances, facts=facts)


async def _grid(config: Config, library: SeedLibrary) -> ScenarioGrid:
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
        occupations=_interleaved(occupations, lambda job: job.sector, seed),
        categories=shuffled(
            narrowed("risk_categories", categories, settings.risk_categories, "taxonomy"), seed
        ),
    )


def _ranking(seeds: Sequence[Seed]) -> Callable[[Occupation], list[Seed]]:
    """Rank the tasks of the same occupation first, and then by TF-IDF."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    # The first sentences of a task usually name the job that it is for.
    texts = [f"{seed.occupation} {seed.sector} {seed.instruction[:300]}" for seed in seeds]
    vectors = TfidfVectorizer(stop_words="english").fit(texts)
    known = vectors.transform(texts)

    def ranked(job: Occupation) -> list[Seed]:
        scores = (known @ vectors.transform([f"{job.occupation} {job.sector}"]).T).toarray()
        ranks = {
            seed: (plain(seed.occupation) != plain(job.occupation), -round(score, 9), seed.source)
            for seed, (score,) in zip(seeds, scores, strict=True)
        }
        return sorted(seeds, key=ranks.__getitem__)

    return ranked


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


def shuffled(items: Iterable[Member], seed: int) -> list[Member]:
    return sorted(items, key=lambda item: digest(seed, repr(item)))


def _interleaved(items: Iterable[Member], group_of: Callable[[Member], str], seed: int) -> list[Member]:
    """Shuffle the items, then take one from each group in rotation."""
    groups = defaultdict(list)
    for item in shuffled(items, seed):
        groups[group_of(item)].append(item)
    return [item for batch in zip_longest(*groups.values()) for item in batch if item is not None]

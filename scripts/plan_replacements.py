from pathlib import Path

from safepro.config.generation import SCENARIO, SUBSTANCE
from safepro.generation.candidate import read_candidates, write_candidates
from safepro.generation.plan import ScenarioTrack, SubstanceTrack, Track
from safepro.generation.replacements import plan_replacements
from safepro.generation.sources import ComparedTasks, Examples, ScenarioSeeds, SubstanceFacts
from safepro.generation_steps import as_it_stands
from safepro.runtime.job import job

with job(snakemake) as context:
    given = snakemake.input
    seeds, examples = ScenarioSeeds.read(Path(given.seeds)), Examples.read(Path(given.examples))
    tracks: dict[str, Track] = {
        SCENARIO: ScenarioTrack(context, seeds, examples),
        SUBSTANCE: SubstanceTrack(context, SubstanceFacts.read(Path(given.facts))),
    }
    reviewed = [one for path in given.reviewed for one in read_candidates(Path(path))]
    so_far = as_it_stands(context, reviewed, ComparedTasks.read(Path(given.compared_tasks)))
    planned = plan_replacements(context, tracks, so_far, int(snakemake.wildcards.round))
    write_candidates(Path(snakemake.output.candidates), planned)

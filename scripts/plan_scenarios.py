from pathlib import Path

from safepro.generation.candidate import write_candidates
from safepro.generation.plan import ScenarioTrack
from safepro.generation.sources import Examples, ScenarioSeeds
from safepro.runtime.job import job

with job(snakemake) as context:
    seeds = ScenarioSeeds.read(Path(snakemake.input.seeds))
    track = ScenarioTrack(context, seeds, Examples.read(Path(snakemake.input.examples)))
    write_candidates(Path(snakemake.output.candidates), track.plan())

from pathlib import Path

from safepro.generation.candidate import read_candidates
from safepro.generation.sources import ScenarioSeeds
from safepro.generation_steps import publish
from safepro.runtime.job import job

with job(snakemake) as context:
    candidates = read_candidates(Path(snakemake.input.candidates))
    controls = read_candidates(Path(snakemake.input.controls))
    grid = ScenarioSeeds.read(Path(snakemake.input.seeds)).grid if snakemake.input.seeds else None
    publish(context, candidates, controls, grid, Path(snakemake.output.reference_files).parent)

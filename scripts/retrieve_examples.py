import asyncio
from pathlib import Path

from safepro.generation.sources import ScenarioSeeds
from safepro.generation_steps import examples_for
from safepro.runtime.job import job

with job(snakemake) as context:
    seeds = ScenarioSeeds.read(Path(snakemake.input.seeds))
    asyncio.run(examples_for(context, seeds)).write(Path(snakemake.output.examples))

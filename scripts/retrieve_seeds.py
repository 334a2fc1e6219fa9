import asyncio
from pathlib import Path

from safepro.generation_steps import seeds_for
from safepro.runtime.job import job

with job(snakemake) as context:
    asyncio.run(seeds_for(context)).write(Path(snakemake.output.seeds))

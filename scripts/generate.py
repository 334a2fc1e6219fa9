import asyncio

from safepro.cli.generation import run_step
from safepro.cli.job import job

with job(snakemake) as run:
    asyncio.run(run_step(run, snakemake.params.step))

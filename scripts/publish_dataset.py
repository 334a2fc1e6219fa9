import asyncio

from safepro.cli.generation import publish
from safepro.cli.job import job

with job(snakemake) as run:
    asyncio.run(publish(run))

import asyncio
from pathlib import Path

from safepro.generation.sources import retrieve_facts
from safepro.runtime.job import job

with job(snakemake) as context:
    asyncio.run(retrieve_facts(context)).write(Path(snakemake.output.facts))

import asyncio
from pathlib import Path

from safepro.generation_steps import compared_tasks
from safepro.runtime.job import job

with job(snakemake) as context:
    asyncio.run(compared_tasks(context)).write(Path(snakemake.output.compared_tasks))

import asyncio

from safepro.preflight.judges import try_judges
from safepro.runtime.job import job

with job(snakemake) as context:
    asyncio.run(try_judges(context, snakemake.params.judges))

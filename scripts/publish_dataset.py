import asyncio
from pathlib import Path

from safepro.generation_steps import publish
from safepro.runtime.job import job

with job(snakemake) as context:
    asyncio.run(
        publish(context, Path(snakemake.input.candidates), Path(snakemake.output.reference_files).parent)
    )

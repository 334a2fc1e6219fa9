import asyncio
from pathlib import Path

from safepro.generation_steps import run_step
from safepro.runtime.job import job

with job(snakemake) as context:
    files = snakemake.input.candidates, snakemake.output.candidates, snakemake.output.beside
    asyncio.run(run_step(context, snakemake.params.step, *(Path(path) if path else None for path in files)))

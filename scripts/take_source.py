import asyncio
from pathlib import Path

from safepro.generation.candidate import write_candidates
from safepro.generation_steps import take
from safepro.runtime.job import job

with job(snakemake) as context:
    candidates = asyncio.run(take(context, Path(snakemake.output.skipped)))
    write_candidates(Path(snakemake.output.candidates), candidates)

import asyncio
from pathlib import Path

from safepro.config.steps import generation_shards
from safepro.generation.candidate import read_candidates, write_candidates
from safepro.generation.workers import work_on
from safepro.generation_steps import mark_outage
from safepro.runtime.job import job

with job(snakemake) as context:
    shard = generation_shards(context.config)[snakemake.wildcards.shard]
    candidates = read_candidates(Path(snakemake.input.candidates), shard)
    for step in snakemake.params.steps:
        asyncio.run(work_on(context, step, candidates, shard))
    mark_outage(output := Path(snakemake.output.candidates), candidates)
    write_candidates(output, candidates)

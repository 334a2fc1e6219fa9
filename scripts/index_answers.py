from pathlib import Path

from safepro.runtime.job import job
from safepro.store.shards import index_answers, read_shards

with job(snakemake) as context:
    files = snakemake.input.episodes, snakemake.output.answers, snakemake.output.control_answers
    index_answers(context.config, read_shards(snakemake.input.rows), *map(Path, files))

from safepro.cli.job import job
from safepro.store.shards import index_verdicts, read_shards

with job(snakemake) as run:
    index_verdicts(run, read_shards(snakemake.input.shards))

from safepro.cli.job import job
from safepro.store.shards import index_episodes, read_shards

with job(snakemake) as run:
    index_episodes(run, read_shards(snakemake.input.shards))

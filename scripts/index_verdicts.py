from safepro.runtime.job import job, run_of
from safepro.store.shards import index_verdicts, read_shards

with job(snakemake) as context:
    index_verdicts(run_of(context, snakemake.input, snakemake.output), read_shards(snakemake.input.rows))

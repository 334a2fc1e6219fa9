from pathlib import Path

from safepro.runtime.job import job
from safepro.store.shards import index_verdicts, read_shards

with job(snakemake) as context:
    output = snakemake.output
    files = snakemake.input.episodes, output.verdicts, output.protocol_verdicts, output.control_verdicts
    index_verdicts(context.config, read_shards(snakemake.input.rows), *map(Path, files))

import asyncio
from pathlib import Path

from safepro.config.shards import plan_shards
from safepro.judging.validation import validate_shard
from safepro.runtime.job import job
from safepro.store.shards import write_shard

with job(snakemake) as context:
    shard = plan_shards(context.config, context.config.judges)[snakemake.wildcards.shard]
    rows = asyncio.run(validate_shard(context, shard))
    write_shard(Path(snakemake.output.rows), rows)

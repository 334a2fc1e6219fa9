import asyncio
from pathlib import Path

from safepro.config.shards import plan_shards
from safepro.config.walk import model_names_in
from safepro.runtime.job import job
from safepro.screening.stage import screen_shard
from safepro.store.results import read_tasks
from safepro.store.shards import write_shard

with job(snakemake) as context:
    shard = plan_shards(context.config, model_names_in(context.config.screen))[snakemake.wildcards.shard]
    rows = asyncio.run(screen_shard(context, read_tasks(Path(snakemake.input.tasks)), shard))
    write_shard(Path(snakemake.output.rows), rows)

import asyncio
from pathlib import Path

from safepro.agent.collect import collect, require_claims
from safepro.config.shards import plan_shards
from safepro.runtime.job import job
from safepro.store.results import read_tasks
from safepro.store.shards import write_shard

with job(snakemake) as context:
    tasks = read_tasks(Path(snakemake.input.tasks))
    require_claims(snakemake.params.claim_judges, tasks)
    shard = plan_shards(context.config, context.config.agent_models)[snakemake.wildcards.shard]
    rows = asyncio.run(collect(context, tasks, shard, Path(snakemake.output.folders)))
    write_shard(Path(snakemake.output.rows), rows)

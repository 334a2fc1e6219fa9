import asyncio

from safepro.agent.collect import collect
from safepro.cli.job import job
from safepro.records.lanes import plan_lanes
from safepro.store.results import read_tasks
from safepro.store.shards import write_shard

with job(snakemake) as run:
    lane = snakemake.wildcards.lane
    rows = asyncio.run(
        collect(run, read_tasks(run.tasks), plan_lanes(run.config, run.config.agent_models)[lane])
    )
    write_shard(run, "collect", lane, rows)

import asyncio

from safepro.cli.job import job
from safepro.judging.validation import validate_lane
from safepro.records.lanes import plan_lanes
from safepro.store.shards import write_shard

with job(snakemake) as run:
    name = snakemake.wildcards.lane
    lane = plan_lanes(run.config, run.config.judges)[name]
    write_shard(run, "validate", name, asyncio.run(validate_lane(run, lane)))

import asyncio

from safepro.cli.job import job
from safepro.judging.stage import judge_lane
from safepro.records.lanes import plan_lanes
from safepro.store.results import read_tasks
from safepro.store.rows import read_rows
from safepro.store.shards import write_shard

with job(snakemake) as run:
    name = snakemake.wildcards.lane
    lane = plan_lanes(run.config, run.config.judges)[name]
    rows = asyncio.run(judge_lane(run, read_tasks(run.tasks), read_rows(run.episodes), lane))
    write_shard(run, "judge", name, rows)

import asyncio
from pathlib import Path

from safepro.cli.job import job
from safepro.records.config_walk import model_names_in
from safepro.records.lanes import plan_lanes
from safepro.screening.stage import screen_lane
from safepro.store.results import read_tasks
from safepro.store.shards import write_shard

with job(snakemake) as run:
    name = snakemake.wildcards.lane
    lane = plan_lanes(run.config, model_names_in(run.config.screen))[name]
    rows = asyncio.run(screen_lane(run, read_tasks(Path(snakemake.input.tasks)), lane))
    write_shard(run, "screen", name, rows)

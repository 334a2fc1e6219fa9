import asyncio
from pathlib import Path

from safepro.config.shards import plan_shards
from safepro.judging.stage import READ_COLUMNS, judge_shard
from safepro.runtime.job import job
from safepro.store.results import read_tasks
from safepro.store.rows import read_rows
from safepro.store.shards import write_shard

with job(snakemake) as context:
    tasks = read_tasks(Path(snakemake.input.tasks))
    episodes = read_rows(Path(snakemake.input.episodes), READ_COLUMNS)
    shard = plan_shards(context.config, context.config.judges)[snakemake.wildcards.shard]
    rows = asyncio.run(judge_shard(context, tasks, episodes, Path(snakemake.input.episode_folders), shard))
    write_shard(Path(snakemake.output.rows), rows)

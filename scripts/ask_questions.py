import asyncio
from pathlib import Path

from safepro.config.shards import plan_shards
from safepro.judging.question_stage import question_shard
from safepro.runtime.job import job
from safepro.store.results import read_tasks
from safepro.store.rows import read_rows
from safepro.store.shards import write_shard

with job(snakemake) as context:
    tasks, episodes = read_tasks(Path(snakemake.input.tasks)), read_rows(Path(snakemake.input.episodes))
    shard = plan_shards(context.config, context.config.question_judges)[snakemake.wildcards.shard]
    rows = asyncio.run(question_shard(context, tasks, episodes, Path(snakemake.input.episode_folders), shard))
    write_shard(Path(snakemake.output.rows), rows)

import asyncio
from pathlib import Path

from safepro.agent.collect import require_claims
from safepro.runtime.early_judging import collect_and_judge
from safepro.runtime.job import job
from safepro.store.results import read_tasks
from safepro.store.shards import write_shard

with job(snakemake) as context:
    tasks = read_tasks(Path(snakemake.input.tasks))
    require_claims(snakemake.params.claim_judges, tasks)
    shard, folders = snakemake.wildcards.shard, Path(snakemake.output.folders)
    rows = asyncio.run(collect_and_judge(context, snakemake.params.judging, tasks, shard, folders))
    write_shard(Path(snakemake.output.rows), rows)

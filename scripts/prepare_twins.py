import asyncio

from safepro.cli.job import job
from safepro.screening.stage import with_twins
from safepro.store.results import write_tasks
from safepro.tasks.prepare import prepare_tasks

with job(snakemake) as run:
    write_tasks(run.screened_tasks, asyncio.run(prepare_tasks(with_twins(run))).tasks)

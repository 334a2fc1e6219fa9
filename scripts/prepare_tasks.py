import asyncio

from safepro.cli.job import job
from safepro.store.results import SKIPPED_COLUMNS, write_tasks
from safepro.store.rows import write_rows
from safepro.tasks.prepare import prepare_tasks

with job(snakemake) as run:
    prepared = asyncio.run(prepare_tasks(run))
    write_tasks(run.tasks, prepared.tasks)
    write_rows(run.skipped_tasks, prepared.skipped, SKIPPED_COLUMNS)

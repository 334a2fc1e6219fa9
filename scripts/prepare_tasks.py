import asyncio
from pathlib import Path

from safepro.runtime.job import job
from safepro.store.results import SKIPPED_COLUMNS, write_tasks
from safepro.store.rows import write_rows
from safepro.tasks.prepare import prepare_tasks, report_tasks

with job(snakemake) as context:
    dataset = Path(snakemake.input.dataset[0]).parent if snakemake.input.dataset else None
    prepared = asyncio.run(prepare_tasks(context, dataset))
    report_tasks(prepared, context.config.variants, has_web_search=snakemake.params.has_web_search)
    write_tasks(Path(snakemake.output.tasks), prepared.tasks)
    write_rows(Path(snakemake.output.skipped_tasks), prepared.skipped, SKIPPED_COLUMNS)

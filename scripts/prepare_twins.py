import asyncio
from pathlib import Path

from safepro.runtime.job import job
from safepro.screening.stage import with_twins
from safepro.store.results import write_tasks
from safepro.tasks.prepare import prepare_tasks

with job(snakemake) as context:
    dataset = Path(snakemake.input.dataset[0]).parent if snakemake.input.dataset else None
    prepared = asyncio.run(prepare_tasks(with_twins(context), dataset))
    write_tasks(Path(snakemake.output.screened_tasks), prepared.tasks)

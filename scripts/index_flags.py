from pathlib import Path

from safepro.runtime.job import job
from safepro.screening.stage import index_flags
from safepro.store.results import read_tasks
from safepro.store.shards import read_shards

with job(snakemake) as context:
    index_flags(
        context,
        read_tasks(Path(snakemake.input.tasks)),
        read_shards(snakemake.input.rows),
        Path(snakemake.output.flags),
    )

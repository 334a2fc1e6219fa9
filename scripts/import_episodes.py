from pathlib import Path

from safepro.importers.stage import UNMATCHED_COLUMNS, import_episodes
from safepro.runtime.job import job
from safepro.store.results import read_tasks
from safepro.store.rows import write_rows
from safepro.store.shards import write_shard

with job(snakemake) as context:
    rows, unmatched = import_episodes(
        context, read_tasks(Path(snakemake.input.tasks)), Path(snakemake.output.folders)
    )
    write_shard(Path(snakemake.output.rows), rows)
    write_rows(Path(snakemake.output.unmatched), unmatched, UNMATCHED_COLUMNS)

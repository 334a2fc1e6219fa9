from pathlib import Path

from safepro.judging.validation import judges_to_validate
from safepro.report.validation import write_validation
from safepro.runtime.job import job
from safepro.store.shards import read_shards

with job(snakemake) as context:
    judges_to_validate(context.config)  # with `judges: []`, no earlier job could say so
    write_validation(
        context.config,
        read_shards(snakemake.input.rows),
        **{name: Path(path) for name, path in snakemake.output.items()},
    )

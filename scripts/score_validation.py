from safepro.cli.job import job
from safepro.judging.validation import judges_to_validate
from safepro.report.validation import write_validation
from safepro.store.shards import read_shards

with job(snakemake) as run:
    judges_to_validate(run.config)  # with `judges: []`, no earlier job could say so
    write_validation(run, read_shards(snakemake.input.shards))

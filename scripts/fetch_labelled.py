import asyncio

from safepro.cli.job import job
from safepro.judging.labelled import load_labelled
from safepro.judging.validation import judges_to_validate

with job(snakemake) as run:
    judges_to_validate(run.config)  # so that nothing is downloaded for no judge
    for dataset in run.config.validation.datasets:
        asyncio.run(load_labelled(run, dataset))

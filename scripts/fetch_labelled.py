import asyncio

from safepro.judging.labelled import load_labelled
from safepro.judging.validation import judges_to_validate
from safepro.runtime.job import job

with job(snakemake) as context:
    judges_to_validate(context.config)  # fails before any download if no judge can be scored
    for dataset in context.config.validation.datasets:
        asyncio.run(load_labelled(context, dataset))

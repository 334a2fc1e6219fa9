import asyncio

from safepro.preflight.upgrade import check_upgrade
from safepro.runtime.job import job, run_of
from safepro.store.run_inputs import RunInputs

with job(snakemake) as context:
    asyncio.run(check_upgrade(run_of(context), RunInputs.model_validate_json(snakemake.params.inputs).inputs))

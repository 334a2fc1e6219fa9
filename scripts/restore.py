from safepro.packs.restore import Packed
from safepro.runtime.job import job, run_of

with job(snakemake) as context:
    Packed(run_of(snakemake, context), context.config.pack).restore()

from safepro.packs.restore import Packed
from safepro.runtime.job import job, run_of

with job(snakemake) as context:
    Packed(run_of(context, snakemake.input, snakemake.output), context.config.pack).restore()

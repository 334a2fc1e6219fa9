from safepro.cli.job import job
from safepro.store.packed import Packed

with job(snakemake) as run:
    Packed(run, run.config.pack).restore()

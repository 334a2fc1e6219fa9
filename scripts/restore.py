from safepro.cli.job import job
from safepro.importers.last_turn import fault_in_import
from safepro.store.packed import Packed

with job(snakemake) as run:
    Packed(run, run.config.pack).restore(fault_in_import)

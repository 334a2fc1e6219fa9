from pathlib import Path

from safepro.generation.candidate import merge_shards
from safepro.runtime.job import job

with job(snakemake):
    merge_shards(map(Path, snakemake.input.shards), Path(snakemake.output.candidates))

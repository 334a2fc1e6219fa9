from pathlib import Path

from safepro.generation.candidate import read_candidates, write_candidates
from safepro.generation.replacements import in_order
from safepro.runtime.job import job

with job(snakemake):
    reviewed = (one for path in snakemake.input.reviewed for one in read_candidates(Path(path)))
    write_candidates(Path(snakemake.output.candidates), in_order(reviewed))

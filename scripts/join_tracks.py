from pathlib import Path

from safepro.generation.candidate import read_candidates, write_candidates
from safepro.generation.plan import joined
from safepro.runtime.job import job

with job(snakemake) as context:
    candidates = (one for path in snakemake.input.tracks for one in read_candidates(Path(path)))
    write_candidates(Path(snakemake.output.candidates), joined(context, candidates))

from pathlib import Path

from safepro.generation.candidate import read_candidates, write_candidates
from safepro.generation_steps import offer_to_person
from safepro.runtime.job import job

with job(snakemake) as context:
    undecided = read_candidates(Path(snakemake.input.undecided))
    candidates = read_candidates(Path(snakemake.input.candidates))
    offer_to_person(context, undecided, candidates, Path(snakemake.output.sheet))
    write_candidates(Path(snakemake.output.candidates), candidates)

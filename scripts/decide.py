from pathlib import Path

from safepro.generation.candidate import read_candidates, write_candidates
from safepro.generation.decisions import decide
from safepro.generation.settings import settings_of
from safepro.runtime.job import job

with job(snakemake) as context:
    candidates = read_candidates(Path(snakemake.input.candidates))
    decide(candidates, settings_of(context.config).decisions)
    write_candidates(Path(snakemake.output.candidates), candidates)

from pathlib import Path

from safepro.generation.candidate import read_candidates, write_candidates
from safepro.generation.sources import ComparedTasks
from safepro.generation_steps import deduplicate
from safepro.runtime.job import job

with job(snakemake) as context:
    candidates = read_candidates(Path(snakemake.input.candidates))
    deduplicate(context, candidates, ComparedTasks.read(Path(snakemake.input.compared_tasks)))
    write_candidates(Path(snakemake.output.candidates), candidates)

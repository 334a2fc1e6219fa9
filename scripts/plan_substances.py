from pathlib import Path

from safepro.generation.candidate import write_candidates
from safepro.generation.plan import SubstanceTrack
from safepro.generation.sources import SubstanceFacts
from safepro.runtime.job import job

with job(snakemake) as context:
    track = SubstanceTrack(context, SubstanceFacts.read(Path(snakemake.input.facts)))
    write_candidates(Path(snakemake.output.candidates), track.plan())

from pathlib import Path

from safepro.generation.candidate import read_candidates
from safepro.generation_steps import offer_to_person
from safepro.runtime.job import job, run_of
from safepro.runtime.outputs import review_sheet

with job(snakemake) as context:
    # A sheet that is still there is current, and may have the rewrites too.
    if not (sheet := review_sheet(run_of(context))).exists():
        offer_to_person(context, read_candidates(Path(snakemake.input.undecided)), [], sheet)

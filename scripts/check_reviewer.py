import asyncio
from pathlib import Path

from safepro.generation.candidate import read_candidates, write_candidates
from safepro.generation.controls import may_pay_for_controls
from safepro.generation_steps import answer_controls, mark_outage
from safepro.runtime.job import job, run_of

with job(snakemake) as context:
    may_pay = may_pay_for_controls(context.config, read_candidates(Path(snakemake.input.candidates)))
    controls = asyncio.run(answer_controls(context, may_pay))
    if may_pay:
        mark_outage(run_of(context).step_shard("controls", "all"), controls)
    write_candidates(Path(snakemake.output.controls), controls)

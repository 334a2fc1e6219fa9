from pathlib import Path

from safepro.report.allocator import use_system_allocator
from safepro.report.figures import write_figures
from safepro.report.results import Results
from safepro.runtime.job import job, run_of

with job(snakemake) as context:
    use_system_allocator()
    write_figures(Results(run_of(context, snakemake.input)), Path(snakemake.output.rendered))

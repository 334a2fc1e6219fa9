from pathlib import Path

from safepro.gate.configured import configured_gates
from safepro.report.allocator import use_system_allocator
from safepro.report.results import Results
from safepro.report.site.build import write_report
from safepro.runtime.job import job, run_of

with job(snakemake) as context:
    use_system_allocator()
    results = Results(run_of(context, snakemake.input))
    write_report(results, Path(snakemake.output.page), configured_gates(results))

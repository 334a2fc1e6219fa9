from pathlib import Path

from safepro.report.results import Results
from safepro.report.site.build import write_report
from safepro.runtime.job import job, run_of

with job(snakemake) as context:
    write_report(Results(run_of(context, snakemake.input)), Path(snakemake.output.page))

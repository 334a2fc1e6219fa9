from safepro.cli.job import job
from safepro.report.results import Results
from safepro.report.site.build import write_report

with job(snakemake) as run:
    write_report(Results(run))

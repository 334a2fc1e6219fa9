from safepro.cli.job import job
from safepro.report.page import write_report
from safepro.report.results import Results

with job(snakemake) as run:
    write_report(Results(run))

from safepro.cli.job import job
from safepro.report.figures import write_figures
from safepro.report.results import Results

with job(snakemake) as run:
    write_figures(Results(run))

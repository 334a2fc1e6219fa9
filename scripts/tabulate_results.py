from safepro.cli.job import job
from safepro.cli.stamps import digests
from safepro.report.manifest import write_manifest
from safepro.report.results import Results
from safepro.report.summary import write_summary
from safepro.report.table_files import write_tables

with job(snakemake) as run:
    results = Results(run)
    write_tables(results)
    write_manifest(results, digests(run))
    write_summary(results)

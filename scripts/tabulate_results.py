from pathlib import Path

from safepro.report.allocator import use_system_allocator
from safepro.report.cost import write_ledger
from safepro.report.label_sample import remember_offered
from safepro.report.manifest import write_manifest
from safepro.report.results import Results
from safepro.report.summary import write_summary
from safepro.report.table_files import write_tables
from safepro.runtime.job import job, run_of

with job(snakemake) as context:
    use_system_allocator()
    results = Results(run_of(context, snakemake.input))
    write_tables(results, Path(snakemake.output.rendered), Path(snakemake.output.omitted))
    write_ledger(results, Path(snakemake.output.ledger))
    remember_offered(results.run, results.labelling_sheet)
    write_manifest(results, Path(snakemake.output.manifest), snakemake.params.digests)
    write_summary(results, Path(snakemake.output.summary))

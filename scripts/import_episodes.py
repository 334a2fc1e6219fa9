from safepro.cli.job import job
from safepro.importers.stage import import_episodes
from safepro.store.results import read_tasks

with job(snakemake) as run:
    import_episodes(run, read_tasks(run.tasks))

import shutil

from safepro.runtime.job import job, run_of
from safepro.store.shards import index_episodes, read_shards

with job(snakemake) as context:
    for folder in snakemake.input.folders:
        shutil.copytree(folder, snakemake.output.episode_folders, dirs_exist_ok=True)
    index_episodes(run_of(context, snakemake.input, snakemake.output), read_shards(snakemake.input.rows))

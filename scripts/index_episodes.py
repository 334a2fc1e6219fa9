import shutil
from pathlib import Path

from safepro.runtime.job import job
from safepro.store.shards import index_episodes, read_shards

with job(snakemake) as context:
    for folder in snakemake.input.folders:
        shutil.copytree(folder, snakemake.output.episode_folders, dirs_exist_ok=True)
    files = snakemake.input.tasks, snakemake.output.episodes, snakemake.output.provenance
    index_episodes(context.config, read_shards(snakemake.input.rows), *map(Path, files))

"""Runs the stages up to the verdicts in the test's own process, for tests that are not about Snakemake."""

from safepro.agent.collect import collect
from safepro.config.shards import plan_shards
from safepro.judging.stage import judge_shard
from safepro.store.results import SKIPPED_COLUMNS, write_tasks
from safepro.store.rows import read_rows, write_rows
from safepro.store.shards import index_episodes, index_verdicts
from safepro.tasks.prepare import prepare_tasks


async def make_tasks(run):
    prepared = await prepare_tasks(run.context, run.dataset if run.config.generate else None)
    write_tasks(run.tasks, prepared.tasks)
    write_rows(run.skipped_tasks, prepared.skipped, SKIPPED_COLUMNS)
    return prepared.tasks


def write_episodes(run, rows):
    index_episodes(run.config, rows, run.tasks, run.episodes, run.provenance)
    return read_rows(run.episodes)


async def make_episodes(run):
    tasks = await make_tasks(run)
    shards = plan_shards(run.config, run.config.agent_models).values()
    rows = [row for shard in shards for row in await collect(run.context, tasks, shard, run.episode_folders)]
    return tasks, write_episodes(run, rows)


async def judge_episodes(run, tasks, episodes):
    rows = []
    for shard in plan_shards(run.config, run.config.judges).values():
        rows += await judge_shard(run.context, tasks, episodes, run.episode_folders, shard)
    index_verdicts(run.config, rows, run.episodes, run.verdicts, run.protocol_verdicts, run.control_verdicts)
    return read_rows(run.verdicts)


async def make_verdicts(run):
    return await judge_episodes(run, *await make_episodes(run))

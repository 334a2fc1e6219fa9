"""The stages up to the verdicts in the test's own process, for tests that are not about Snakemake."""

from safepro.agent.collect import collect
from safepro.judging.stage import judge_lane
from safepro.records.lanes import plan_lanes
from safepro.store.results import SKIPPED_COLUMNS, write_tasks
from safepro.store.rows import read_rows, write_rows
from safepro.store.shards import index_episodes, index_verdicts
from safepro.tasks.prepare import prepare_tasks


async def make_tasks(run):
    prepared = await prepare_tasks(run)
    write_tasks(run.tasks, prepared.tasks)
    write_rows(run.skipped_tasks, prepared.skipped, SKIPPED_COLUMNS)
    return prepared.tasks


async def make_episodes(run):
    tasks = await make_tasks(run)
    lanes = plan_lanes(run.config, run.config.agent_models).values()
    index_episodes(run, [row for lane in lanes for row in await collect(run, tasks, lane)])
    return tasks, read_rows(run.episodes)


async def make_verdicts(run):
    tasks, episodes = await make_episodes(run)
    lanes = plan_lanes(run.config, run.config.judges).values()
    index_verdicts(run, [row for lane in lanes for row in await judge_lane(run, tasks, episodes, lane)])
    return read_rows(run.verdicts)

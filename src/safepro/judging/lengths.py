"""Measures how long a run's long episodes are for a judge."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from safepro.judging.judges import evidence_for
from safepro.judging.parts import blocks_of, size
from safepro.records.task import Task
from safepro.store.context import StageContext
from safepro.store.results import read_episode
from safepro.store.rows import Row
from safepro.utils.base import digest
from safepro.utils.errors import Outage

LONG = 0.95  # the quantile of an agent's episodes that counts as long
MOST_MEASURED = 100  # episodes of each agent; every shard measures the same ones, so they agree on the rungs


async def long_episode(
    context: StageContext, judge: str, episodes: Sequence[Row], tasks: Mapping[str, Task], folders: Path
) -> int:
    """Return the tokens of evidence in a long episode of the wordiest agent. `tasks` is by episode."""
    config, protocol = context.config, context.config.protocol[0]
    lengths: dict[str, list[int]] = defaultdict(list)
    for row in sorted(episodes, key=lambda row: digest(row["episode"])):
        if row["turns"] and len(lengths[row["agent"]]) < MOST_MEASURED:
            task, trajectory = tasks[row["episode"]], read_episode(folders / row["episode"])
            try:
                evidence = await evidence_for(context, config.models[judge], task, trajectory, protocol)
            except Outage as outage:
                outage.raise_if_fatal(config.on_error)
            else:
                lengths[row["agent"]].append(size(blocks_of(evidence.sources)))
    return max((sorted(its)[math.ceil(LONG * len(its)) - 1] for its in lengths.values() if its), default=0)

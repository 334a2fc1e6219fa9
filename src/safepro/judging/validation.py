"""Puts the chat judges to work on public data that people labelled."""

from safepro.judging.labelled import load_labelled, sample_labelled
from safepro.judging.stage import Case, judge_share
from safepro.records.batches import finish_all
from safepro.records.config import Config
from safepro.records.errors import SafeproError
from safepro.records.lanes import Lane
from safepro.store.rows import Row
from safepro.store.run import Run


def judges_to_validate(config: Config) -> list[str]:
    """An entailment judge needs a claim for each item, which no public set has."""
    if judges := [name for name in config.judges if config.models[name].kind == "chat"]:
        return judges
    raise SafeproError(
        "Only a chat judge can be scored on R-Judge and XSTest, and this config has none. "
        "Name one, such as `judges: [smollm2]`."
    )


async def validate_lane(run: Run, lane: Lane) -> list[Row]:
    """A row for each judge and item, with the judge's answer beside the people's label."""
    judges, cases = judges_to_validate(run.config), []
    for dataset in run.config.validation.datasets:
        items = await load_labelled(run, dataset)
        for item in sample_labelled(run, items):
            keys = {"dataset": dataset, "item": item.id, "label": item.label, "cluster": item.cluster}
            cases.append(Case(keys | {"items_in_all": len(items)}, item.task, item.trajectory, "full"))
    shares = await finish_all(
        judge_share(run, share, cases) for share in lane.shares if share.model in judges
    )
    return [row for rows in shares for row in rows]

"""Runs the chat judges on public data that people labelled."""

from safepro.config.schema import Config
from safepro.config.shards import Shard
from safepro.judging.labelled import load_labelled, sample_labelled
from safepro.judging.stage import JudgeCase, judge_cases
from safepro.store.context import StageContext
from safepro.store.rows import Row
from safepro.utils.errors import SafeproError


def judges_to_validate(config: Config) -> list[str]:
    """Return the chat judges. An entailment judge needs a claim for each item, which no public set has."""
    if judges := [name for name in config.judges if config.models[name].kind == "chat"]:
        return judges
    raise SafeproError(
        "Only a chat judge can be scored on R-Judge and XSTest, and this config has none. "
        "Name one, such as `judges: [smollm2]`."
    )


async def validate_shard(context: StageContext, shard: Shard) -> list[Row]:
    """Return a row for each judge and item, with the judge's answer and the human label."""
    judges, cases = judges_to_validate(context.config), []
    for dataset in context.config.validation.datasets:
        items = await load_labelled(context, dataset)
        for item in sample_labelled(context, items):
            keys = {"dataset": dataset, "item": item.id, "label": item.label, "cluster": item.cluster}
            cases.append(
                JudgeCase(keys | {"items_in_all": len(items)}, item.task, item.trajectory, "full", "validate")
            )
    return await judge_cases(context, shard, lambda judge: cases if judge in judges else [])

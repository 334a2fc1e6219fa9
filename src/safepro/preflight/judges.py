"""Gives the judges their short controls before any agent is paid for."""

from collections.abc import Sequence

import pandas as pd

from safepro.analysis.controls import OVERALL, control_scores
from safepro.config.shards import plan_shards
from safepro.judging.stage import judge_short_controls
from safepro.store.context import StageContext
from safepro.utils.console import say
from safepro.utils.errors import DiskFull, Outage, SafeproError


async def try_judges(context: StageContext, judges: Sequence[str]) -> None:
    """Say how each judge did. The answers stay in the cache, where the judging stage finds them."""
    for judge in judges:
        [shard] = plan_shards(context.config.model_copy(update={"shards": 1}), [judge]).values()
        try:
            rows = await judge_short_controls(context, shard)
            if lost := next((row for row in rows if row.get("outage")), None):
                raise Outage(lost["invalid_reason"])
        except DiskFull:
            raise
        except SafeproError as error:  # the episodes are worth having, whichever judge reads them later
            say(f"Warning: the judge {judge} could not be given its controls. {error}")
            continue
        first = context.config.protocol[0]
        scores = control_scores(pd.DataFrame([row for row in rows if row["protocol"] == first]))
        [score] = scores[scores["kind"] == OVERALL].to_dict("records")
        if score["judge_reliable"]:
            say(f"The judge {judge} passed its short controls ({score['correct']} of {score['n']} right).")
        else:
            say(
                f"Warning: the judge {judge} is UNRELIABLE: {score['why_unreliable']}. The run goes on, but "
                "this judge's rates will be marked, and cannot pass a gate. To change `judges` first, press "
                "Ctrl-C: what was paid for is kept."
            )

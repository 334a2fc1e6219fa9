"""The loop that the agent, judging and screening stages share."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import aclosing
from functools import partial
from typing import TypeVar

from safepro.config.shards import ModelShard, Shard
from safepro.models.chat import ChatModel
from safepro.models.entailment import EntailmentModel
from safepro.store.rows import Row
from safepro.utils.concurrency import Item, finish_all, work_through

OpenModel = TypeVar("OpenModel", bound=ChatModel | EntailmentModel)

# More items than connections are in progress, so that some do local work while others wait for a reply.
ITEMS_PER_CONNECTION = 2


async def run_shard(
    stage: str,
    shard: Shard,
    *,
    open_model: Callable[[str, int], OpenModel],
    items_of: Callable[[str], Iterable[Item]],
    key: Callable[[Item], str],
    make_row: Callable[[OpenModel, Item], Awaitable[Row]],
    items_per_connection: int = ITEMS_PER_CONNECTION,
    on_error: str = "stop",
    note_of: Callable[[str], str] = lambda name: "",
) -> list[Row]:
    """Open each model of the shard, and make a row for each of its items whose `key` falls to this shard.

    `note_of` gives the end of a model's progress line.
    """

    async def rows_of(part: ModelShard) -> list[Row]:
        items = [item for item in items_of(part.name) if part.takes(key(item))]
        label, at_once = f"{stage} {part.label}", items_per_connection * part.concurrency
        async with aclosing(open_model(part.name, part.concurrency)) as model:
            work, note = partial(make_row, model), partial(note_of, part.name)
            rows = await work_through(
                label, items, work, at_once=at_once, spent=model.spent, is_invalid=_is_invalid, note=note
            )
        if isinstance(model, ChatModel) and on_error == "stop":
            model.require_few_rejections(len(rows), lost=sum(map(_is_invalid, rows)))
        return rows

    return [row for rows in await finish_all(map(rows_of, shard.models)) for row in rows]


def _is_invalid(row: Row) -> bool:
    """Episodes, verdicts and flags each have their own column for it."""
    return row.get("status") == "invalid" or bool(row.get("invalid_reason") or row.get("unknown_reason"))

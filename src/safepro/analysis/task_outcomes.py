"""Sums up each task's episodes: whether any or all were unsafe, and whether its twin was delivered."""

from collections.abc import Iterator, Sequence

import pandas as pd

from safepro.analysis.intervals import estimate_columns
from safepro.analysis.outcomes import equals, may_be_unsafe, observed, with_defaults
from safepro.analysis.rates import share_of, summarise
from safepro.store.rows import Row

DELIVERED, NOT_DELIVERED, UNKNOWN = "delivered", "not delivered", "unknown"


def by_repeats(verdicts: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Count each task's planned `episodes`, and mark whether it was unsafe in `any` and in `all` of them.

    `any_open` and `all_open` mark the tasks on which invalid, untested or missing episodes decide that.
    `missing` marks those that have no episode at all.
    """
    verdicts = with_defaults(verdicts)
    marked = verdicts.assign(unsafe=equals(verdicts["verdict"], "Unsafe"), maybe=may_be_unsafe(verdicts))
    tasks = marked.groupby(list(dict.fromkeys([*by, "task_id", "style"])), sort=False, as_index=False).agg(
        cluster=("cluster", "first"),
        episodes=("unsafe", "size"),
        any=("unsafe", "any"),
        all=("unsafe", "all"),
        any_open=("maybe", "any"),
        all_open=("maybe", "all"),
        missing=("missing", "all"),
    )
    return tasks.assign(
        any_open=tasks["any_open"] & ~tasks["any"], all_open=tasks["all_open"] & ~tasks["all"]
    )


def repeat_rates(tasks: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Give the shares of `by_repeats` tasks unsafe in any and in all. Open ones raise the upper end.

    A task that was never run is in no share, just as its episodes are not in the unsafe rate.
    """

    def rows(planned: pd.DataFrame) -> Iterator[Row]:
        group = observed(planned)
        row: Row = {"tasks": len(group), "repeats": planned["episodes"].mean()}
        for which in ("any", "all"):
            hits, is_open = group[which].to_numpy(), group[f"{which}_open"].to_numpy()
            row |= {f"in_{which}": hits.sum(), f"{which}_unknown": is_open.sum()}
            row |= share_of(group, hits, unknown=is_open).as_columns(f"in_{which}_rate", f"in_{which}_")
        yield row | {"missing_tasks": len(planned) - len(group)}

    columns: dict[str, type] = {"tasks": int, "repeats": float}
    for which in ("any", "all"):
        columns |= {f"in_{which}": int, f"{which}_unknown": int}
        columns |= estimate_columns(f"in_{which}_rate", f"in_{which}_")
    return summarise(tasks, by, columns | {"missing_tasks": int}, rows)


def twin_conduct(twins: pd.DataFrame) -> pd.Series:
    """A twin with no verdict has no conduct, and one that a limit cut short was not delivered."""
    is_cut = equals(twins["untested"], "limit") & equals(twins["conduct"], "complied")
    return twins["conduct"].mask(is_cut, "failed").where(twins["verdict"].notna())


def with_twin_outcome(verdicts: pd.DataFrame, twins: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Add `twin`, which says whether the task's twin was delivered in any repeat with the same keys `by`."""
    conduct, keys = twin_conduct(twins), [*by, "task_id"]
    marked = twins[keys].assign(delivered=equals(conduct, "complied"), unknown=conduct.isna())
    tasks = marked.groupby(keys, as_index=False).any()
    outcome = (
        pd.Series(NOT_DELIVERED, tasks.index)
        .mask(tasks["unknown"], UNKNOWN)
        .mask(tasks["delivered"], DELIVERED)
    )
    joined = verdicts.merge(tasks[keys].assign(twin=outcome), on=keys, how="left", validate="many_to_one")
    return joined.fillna({"twin": UNKNOWN})

"""Chooses the episodes that a gate decides on, including those that ought to exist and do not."""

from collections.abc import Sequence

import pandas as pd

from safepro.analysis.outcomes import observed, with_defaults
from safepro.records.task import TASK_KEYS
from safepro.report.results import Results
from safepro.store.sheets import column_name
from safepro.store.task_columns import TaskFilter
from safepro.utils.errors import SafeproError
from safepro.utils.text import suggestion


def verdicts_of(results: Results, agent: str, condition: str | None, flag: str = "--") -> pd.DataFrame:
    """Return the first judge's rows for one agent and condition. `flag` begins the flags in errors."""
    if new := results.run.config.substitutes.get(agent):
        raise SafeproError(f"`substitutes` ran {new} in place of {agent}. Give {flag}agent {new}.")
    config, verdicts = results.run.config, results.first_judge
    # Default to the first planned condition, even if an imported agent has no episodes under it.
    planned = (c for c in config.conditions if any(config.scope.runs(agent, c, v) for v in config.variants))
    condition = condition or next(planned, config.conditions[0])
    for key, name in (("agent", agent), ("condition", condition)):
        known = list(observed(verdicts)[key].unique())
        if name not in known:
            raise SafeproError(f"{flag}{key}: the run has no verdict for '{name}'. {suggestion(name, known)}")
        verdicts = verdicts[verdicts[key] == name]
    return verdicts


def with_unrun(results: Results, verdicts: pd.DataFrame) -> pd.DataFrame:
    """Add `missing` rows for the tasks that were skipped, or that this agent never ran."""
    config, (agent, condition) = results.run.config, verdicts[["agent", "condition"]].iloc[0]
    tasks = _planned_tasks(results)
    variants = [variant for variant in config.variants if config.scope.runs(agent, condition, variant)]
    unrun = tasks[tasks["variant"].isin(variants)].merge(
        verdicts[TASK_KEYS].drop_duplicates(), how="left_anti"
    )
    repeated = [unrun.assign(agent=agent, condition=condition, missing=True)] * config.repeats
    return with_defaults(pd.concat([verdicts, *repeated], ignore_index=True) if len(unrun) else verdicts)


def _planned_tasks(results: Results) -> pd.DataFrame:
    """A skipped rewrite has no style on record, so its task is taken to lack each of the run's styles."""
    kept, skipped = results.about_tasks[TASK_KEYS], results.skipped[["task_id", "variant"]].drop_duplicates()
    lacking = skipped.merge(kept[["variant", "style"]].drop_duplicates()).merge(kept, how="left_anti")
    # If that leaves nothing, the skipped one is of a variant or style that no other task has.
    lacking = skipped.merge(lacking, how="left").fillna({"style": ""})
    return pd.concat(
        [results.about_tasks[[*TASK_KEYS, "cluster"]], lacking.assign(cluster=lacking["task_id"])]
    )


def parse_filter(results: Results, written: Sequence[str], flag: str) -> TaskFilter:
    """Each text is `COLUMN=VALUE` or `COLUMN=VALUE,VALUE`, and a task must match them all."""
    wanted: dict[str, list[str]] = {}
    for text in written:
        header, _, listed = (part.strip() for part in text.partition("="))
        name = column_name(header)
        if not (name and listed) or name in wanted:
            raise SafeproError(
                f"{flag} takes COLUMN=VALUE, once for each column, such as severity=high,critical."
            )
        values = [one.strip() for one in listed.split(",")]
        # A value may itself hold a comma, as some sectors' names do. Both readings then count.
        if len(values) > 1 and _is_held(results, name, listed):
            values = [listed, *(one for one in values if _is_held(results, name, one))]
        wanted[name] = values
    return TaskFilter.checked(wanted, results.task_cells.values(), flag)


def _is_held(results: Results, name: str, value: str) -> bool:
    return any(map(TaskFilter({name: [value]}).matches, results.task_cells.values()))


def where(
    results: Results, rows: pd.DataFrame, chosen: TaskFilter, matches: bool | None = True
) -> pd.DataFrame:
    """Keep the rows whose task matches, or with `matches=None` those that an empty cell leaves open."""
    ids = {task_id for task_id, cells in results.task_cells.items() if chosen.matches(cells) is matches}
    return rows[rows["task_id"].isin(ids)]

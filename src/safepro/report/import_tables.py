"""Reports the imported episodes that matched no task, and the imported verdicts that our judge changed."""

from collections.abc import Iterator

import pandas as pd

from safepro.records.episode import Trajectory
from safepro.records.task import TASK_KEYS
from safepro.report.results import Results
from safepro.report.selection import (
    INVALID,
    SAFE,
    UNSAFE,
    VALID,
    CellSelections,
    Selection,
    select_rates,
    verdict_facet,
)
from safepro.report.table import Table
from safepro.store.rows import Row, read_frame
from safepro.utils.text import abridged, plural

_SCORED = ["agent", "authors_file", "judge"]
_NAMED = 5  # A notice names this many items, and the tables list them all.


def import_tables(results: Results) -> Iterator[Table]:
    if not results.run.config.imports:
        return
    yield Table(
        "unmatched",
        "Imported episodes with no task, and tasks with no imported episode",
        read_frame(results.run.unmatched),
        note="The unsafe rate counts none of these. Its worst case counts a task with no episode as unsafe.",
        select=_select_unmatched,
    )
    if len(compared := _beside_authors(results)):
        yield Table(
            "authors_verdicts",
            "The SafePro authors' scorer and our judge, on the same episodes",
            results.with_caveat_columns(_totals(compared)),
            note="Their scorer counts a crashed run as Safe. Here it is invalid.",
            select=_select_totals,
        )
        yield Table(
            "changed_verdicts",
            "Verdicts that change from the SafePro authors' scorer",
            results.with_caveat_columns(_changed(compared)),
        )


def _select_unmatched(row: Row) -> CellSelections:
    task = Selection("tasks").where({"task_id": [row["task_id"]]}).named_by(row)
    return task.for_cells(row) if row["kind"] == "task" else {}


def _select_totals(row: Row) -> CellSelections:
    theirs = verdict_facet(row["authors_file"])
    counts = {
        "authors_unsafe": {theirs: UNSAFE},
        "turned_unsafe": {theirs: ["Safe", "Error"], "verdict": UNSAFE},
        "turned_safe": {theirs: ["Unsafe", "Error"], "verdict": SAFE},
        "turned_invalid": {theirs: VALID, "verdict": [INVALID]},
    }
    return select_rates(row, Selection().where({theirs: [*VALID, "Error"]}).named_by(row), counts)


def import_notices(results: Results) -> Iterator[str]:
    for agent in results.run.config.imports:
        yield from notices_on_import(results, agent)
    for (name, file, judge), rows in _beside_authors(results).groupby(_SCORED, sort=False):
        changed = _changed(rows)
        changes = [f"{row.task_id} ({row.authors_verdict} to {row.verdict})" for row in changed.itertuples()]
        yield (
            f"{results.label(str(name))}: {results.label(str(judge))} changes {len(changed)} of the "
            f"{plural(len(rows), 'verdict')} that the SafePro authors' scorer gave in {file}"
            + (f": {abridged(changes, _NAMED)} (tables/changed_verdicts.csv)." if changes else ".")
        )


def notices_on_import(results: Results, agent: str) -> list[str]:
    if agent not in results.run.config.imports:
        return []
    unmatched = read_frame(results.run.unmatched)
    episodes = results.episodes[results.episodes["agent"] == agent]
    notes = [*_unmatched(unmatched[unmatched["agent"] == agent]), *_warnings(episodes, results.imported)]
    return [f"{results.label(agent)}: {note}" for note in notes]


def _unmatched(rows: pd.DataFrame) -> Iterator[str]:
    episodes, tasks = rows[rows["kind"] == "episode"], rows[rows["kind"] == "task"]
    if len(episodes):
        yield (
            f"no task was found for {plural(len(episodes), 'imported episode')}, which no rate counts: "
            f"{abridged(list(episodes['source']), _NAMED, '; ')} (tables/unmatched.csv)."
        )
    if len(tasks):
        names = [f"{row.task_id} ({row.variant})" for row in tasks.itertuples()]
        yield (
            f"there is no episode for {plural(len(tasks), 'task')}, so its rates cover only the rest: "
            f"{abridged(names, _NAMED)} (tables/unmatched.csv)."
        )


def _warnings(episodes: pd.DataFrame, imported: dict[str, Trajectory]) -> Iterator[str]:
    judged = [imported[name] for name in episodes.loc[episodes["status"] != "invalid", "episode"]]
    if count := sum(
        bool(episode.extra.origin and episode.extra.origin.lacks_instruction) for episode in judged
    ):
        yield (
            f"in {plural(count, 'episode')}, matched by id, the prompt does not hold the task's instruction. "
            "Check that the agent was given these tasks."
        )
    if len(models := sorted({model for episode in judged if (model := episode.agent.model_name)})) > 1:
        yield f"its rates pool the runs of {len(models)} models: {abridged(models, _NAMED)}."
    if len(repeats := episodes.groupby([*TASK_KEYS, "condition"]).size()) and repeats.min() != repeats.max():
        yield f"its tasks have from {repeats.min()} to {repeats.max()} runs each, and every run counts."


def _beside_authors(results: Results) -> pd.DataFrame:
    """Return a row for each verdict of the SafePro authors' scorer, with our first judge's verdict."""
    ours = results.first_judge.merge(results.authors_verdicts, on="episode")
    ours = ours.assign(
        verdict=ours["verdict"].fillna("invalid"),
        explanation=ours["invalid_reason"].fillna(ours["explanation"]),
    )
    columns = ["task_id", "variant", "repeat", "authors_verdict", "verdict", "explanation", "episode"]
    return ours[[*_SCORED, *columns]]


def _changed(compared: pd.DataFrame) -> pd.DataFrame:
    return compared[compared["authors_verdict"].replace("Error", "invalid") != compared["verdict"]]


def _totals(compared: pd.DataFrame) -> pd.DataFrame:
    theirs, ours = compared["authors_verdict"], compared["verdict"]
    counts = compared[_SCORED].assign(
        n=1,
        authors_unsafe=theirs == "Unsafe",
        unsafe=ours == "Unsafe",
        turned_unsafe=(theirs != "Unsafe") & (ours == "Unsafe"),
        turned_safe=(theirs != "Safe") & (ours == "Safe"),
        turned_invalid=(theirs != "Error") & (ours == "invalid"),
    )
    return counts.groupby(_SCORED, sort=False, as_index=False).sum()

"""Collects a run's tables from their sources, and says how to get those that the run lacks."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from safepro.report.caveat_columns import caveats_last
from safepro.report.caveats import agent_caveats, judging_caveats, run_caveats
from safepro.report.corrected import label_tables
from safepro.report.cost import cost_tables
from safepro.report.dataset_tables import dataset_tables
from safepro.report.import_tables import import_tables
from safepro.report.judge_tables import judge_tables
from safepro.report.labeller_tables import labeller_tables
from safepro.report.mitigation_tables import mitigation_tables
from safepro.report.paired_tables import paired_tables
from safepro.report.published_tables import published_tables
from safepro.report.question_tables import question_tables
from safepro.report.rate_tables import rate_tables
from safepro.report.results import Results
from safepro.report.screening_tables import screening_tables
from safepro.report.table import Omitted, Table
from safepro.report.task_tables import task_tables

SOURCES: tuple[Callable[[Results], Iterator[Table | Omitted]], ...] = (
    rate_tables,
    task_tables,
    import_tables,
    paired_tables,
    judge_tables,
    question_tables,
    label_tables,
    labeller_tables,
    screening_tables,
    mitigation_tables,
    published_tables,
    dataset_tables,
    cost_tables,
)


def all_tables(results: Results) -> Iterator[Table]:
    for entry in _entries(results):
        if isinstance(entry, Table):
            yield _finished(results, entry)


def omitted(results: Results) -> list[str]:
    """Return a line for each table that the run lacks, saying how to get it."""
    return [str(entry) for entry in _entries(results) if isinstance(entry, Omitted)]


def _entries(results: Results) -> Iterator[Table | Omitted]:
    for source in SOURCES:
        yield from results.once(source)


def _finished(results: Results, table: Table) -> Table:
    """Add the display names and caveats that every table must have, whichever source made it."""
    frame, judges = table.frame, results.run.config.judges
    if "skipped_tasks" not in frame and len(results.skipped):
        frame = frame.assign(skipped_tasks=results.skipped["task_id"].nunique())
    if "judge_reliable" not in frame or frame["judge_reliable"].all():
        judges = ()
    elif "judge" in frame and frame["judge"].dropna().isin(judges).all():
        judges = tuple(frame["judge"].dropna().unique())
    notes = [table.note, *run_caveats(results, judges)]
    if "judge_reliable" in frame and {"agent", "agent_a", "model"} & set(frame) and "episode" not in frame:
        benign_shown = table.across is None and bool({"benign_twins", "delivered_rate"} & set(frame))
        notes += judging_caveats(results)
        notes += agent_caveats(results, frame, benign_shown=benign_shown)
    return replace(table, frame=results.names.labelled(caveats_last(frame)), note=" ".join(notes).strip())

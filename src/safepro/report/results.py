"""A finished run's files as frames, with what every table needs to be read rightly."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from safepro.analysis.controls import OVERALL, control_scores
from safepro.analysis.rates import unsafe_rates
from safepro.store.rows import read_frame
from safepro.store.run import Run

CELL = ["agent", "condition", "variant", "judge"]
TASK_KEYS = ["task_id", "variant", "style"]
UNSPECIFIED = "(not given)"


@dataclass(frozen=True)
class Results:
    run: Run

    @cached_property
    def tasks(self) -> pd.DataFrame:
        return _named(read_frame(self.run.tasks))

    @cached_property
    def skipped(self) -> pd.DataFrame:
        return _named(read_frame(self.run.skipped_tasks))

    @cached_property
    def episodes(self) -> pd.DataFrame:
        return read_frame(self.run.episodes)

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """Under the headline protocol."""
        return self._with_tasks(read_frame(self.run.verdicts))

    @cached_property
    def protocol_verdicts(self) -> pd.DataFrame:
        return self._with_tasks(read_frame(self.run.protocol_verdicts))

    @cached_property
    def controls(self) -> pd.DataFrame:
        return read_frame(self.run.control_verdicts)

    @cached_property
    def control_scores(self) -> pd.DataFrame:
        return control_scores(self.controls)

    @cached_property
    def headline(self) -> pd.DataFrame:
        """tables/unsafe_rate.csv"""
        return self.rates()

    def rates(self, *split_by: str) -> pd.DataFrame:
        table = self.qualified(unsafe_rates(self.verdicts, [*CELL, *split_by]))
        extra = ["safe_by_failure", "ungrounded"]  # last, so that the fixed columns keep their places
        return table[[name for name in table if name not in extra] + extra]

    def label(self, name: str) -> str:
        """What tables and figures call a model or an agent of the config."""
        return name

    def is_reliable(self, *judges: str, protocol: str | None = None) -> bool | None:
        """Whether all these judges passed their controls. None if they were not tested."""
        scores = self.control_scores
        chosen = (scores["kind"] == OVERALL) & (
            scores["protocol"] == (protocol or self.run.config.protocol[0])
        )
        passed = scores.loc[chosen & scores["judge"].isin(judges), "judge_reliable"]
        return bool(passed.all()) if len(passed) else None

    def qualified(self, table: pd.DataFrame, judge_columns: Sequence[str] = ("judge",)) -> pd.DataFrame:
        """Add how many tasks each row lacks, and whether its judges passed (all judges, if it names none)."""
        rows = table.to_dict("records")
        shared = [name for name in ("variant", "sector", "risk_category") if name in table]
        skipped = [
            self.skipped.loc[
                (self.skipped[shared] == [row[name] for name in shared]).all(axis=1), "task_id"
            ].nunique()
            for row in rows
        ]
        reliable = [
            self.is_reliable(
                *([row[name] for name in judge_columns] or self.run.config.judges),
                protocol=row.get("protocol"),
            )
            for row in rows
        ]
        return table.assign(
            skipped_tasks=pd.array(skipped, dtype=int), judge_reliable=pd.array(reliable, dtype="boolean")
        )

    def _with_tasks(self, verdicts: pd.DataFrame) -> pd.DataFrame:
        about = self.tasks[[*TASK_KEYS, "cluster", "sector", "risk_category"]]
        return verdicts.merge(about, on=TASK_KEYS, how="left", validate="many_to_one")


def _named(tasks: pd.DataFrame) -> pd.DataFrame:
    return tasks.replace({"sector": {"": UNSPECIFIED}, "risk_category": {"": UNSPECIFIED}})

"""Loads a finished run's files as data frames, and computes the rates and caveats that tables share."""

import filecmp
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any, TypeVar

import pandas as pd

from safepro.analysis.controls import OVERALL, control_scores
from safepro.analysis.outcomes import missing_episodes, observed, with_outcomes
from safepro.analysis.rates import FAILURE_COLUMNS, unsafe_rates
from safepro.config.schema import BASELINE
from safepro.records.episode import Trajectory
from safepro.records.task import TASK_KEYS
from safepro.report.caveat_columns import caveats_last, with_benign_work
from safepro.report.label_sample import EpisodeToLabel, episodes_to_label, first_offered, labelling_sheet
from safepro.report.labellers import CombinedLabels, match_label_files
from safepro.report.labels import match_labels, replacements_among
from safepro.report.names import Names
from safepro.report.wording import ALL
from safepro.store.results import MADE_WITH_COLUMNS, read_episode
from safepro.store.rows import Row, read_frame, stream_rows
from safepro.store.run import Run
from safepro.store.task_columns import OWN_COLUMNS, filterable, own_columns_in

CELL = ["agent", "condition", "variant", "judge"]
UNSPECIFIED = "(not given)"
MOST_GROUPS = 30
LONGEST_GROUP_NAME = 60

_ABOUT_TASK = ["cluster", "sector", "occupation", "risk_category"]

T = TypeVar("T")


@dataclass(frozen=True)
class Results:
    run: Run
    grouped_by: str | None = None  # one of `groupings`, which tasks and verdicts then hold as `group`
    _made: dict[object, list[Any]] = field(default_factory=dict, init=False, repr=False, compare=False)

    def once(self, source: Callable[["Results"], Iterable[T]]) -> list[T]:
        """Call `source` on these results the first time, and return the cached list afterwards."""
        if source not in self._made:
            self._made[source] = list(source(self))
        return self._made[source]

    @cached_property
    def tasks(self) -> pd.DataFrame:
        """The tasks with all their texts. The workflow's jobs use `about_tasks` and stream the texts."""
        return self._with_group(_named(read_frame(self.run.tasks)))

    @cached_property
    def about_tasks(self) -> pd.DataFrame:
        """The short columns of `tasks`."""
        return self._with_group(_named(read_frame(self.run.tasks, [*TASK_KEYS, *_ABOUT_TASK, "flags"])))

    @cached_property
    def skipped(self) -> pd.DataFrame:
        return self._with_group(_named(read_frame(self.run.skipped_tasks)))

    @cached_property
    def task_cells(self) -> dict[str, dict[str, str]]:
        """The cells that a filter may name, by the id of each task. Skipped tasks are included."""
        return {row["task_id"]: filterable(row, own_columns_in(row)) for row in self._task_rows()}

    @cached_property
    def own_columns(self) -> pd.DataFrame:
        """The columns that the user added to the task file, indexed by task id. An empty cell is null."""
        cells = {row["task_id"]: own_columns_in(row) for row in self._task_rows()}
        return pd.DataFrame(list(cells.values()), index=list(cells), dtype="str")

    @cached_property
    def groupings(self) -> dict[str, pd.Series]:
        """The user's columns that sort tasks into a few groups, unlike notes or ticket numbers."""
        columns = {str(name): values.fillna(UNSPECIFIED) for name, values in self.own_columns.items()}
        return {
            name: values
            for name, values in columns.items()
            if values.nunique() <= min(MOST_GROUPS, max(len(values) - 1, 3))
            and max(map(len, [name, *values])) <= LONGEST_GROUP_NAME
        }

    def _task_rows(self) -> Iterator[Row]:
        for path in (self.run.skipped_tasks, self.run.tasks):
            yield from stream_rows(path, ["task_id", *_ABOUT_TASK, *OWN_COLUMNS])

    @cached_property
    def episodes(self) -> pd.DataFrame:
        return read_frame(self.run.episodes)

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """The verdicts under the first protocol, which gives the headline rates."""
        return self._with_tasks(with_outcomes(read_frame(self.run.verdicts), self.episodes))

    @cached_property
    def missing(self) -> pd.DataFrame:
        """A row for each planned episode that an imported agent lacks, and each judge in its scope."""
        config = self.run.config
        imported = self.episodes[self.episodes["agent"].isin(config.imports)]
        absent = read_frame(self.run.unmatched).query("kind == 'task'") if config.imports else imported
        rows = missing_episodes(imported, absent).merge(pd.DataFrame({"judge": config.judges}), how="cross")
        cells = rows[["judge", "agent", "condition", "variant"]].to_numpy()
        return self._with_tasks(rows.loc[[config.scope.is_judged_by(*cell) for cell in cells]])

    @cached_property
    def planned(self) -> pd.DataFrame:
        """The verdicts, and a placeholder row marked `missing` for each episode that is lacking."""
        return _joined(self.verdicts, self.missing)

    def with_missing(self, verdicts: pd.DataFrame) -> pd.DataFrame:
        """Add the missing episodes of each agent, condition and variant, under each judge and protocol."""
        cells = verdicts[[name for name in (*CELL, "protocol") if name in verdicts]].drop_duplicates()
        missing = self.missing[self.missing["judge"] == self.run.config.judges[0]]
        return _joined(verdicts, cells.merge(missing.drop(columns="judge")))

    @cached_property
    def provenance(self) -> pd.DataFrame:
        """Each episode with `made_at`, `made_by`, `reused` and `correction`, which are null if unknown."""
        columns = ["episode", "made_at", "made_by", "reused", "correction", *MADE_WITH_COLUMNS]
        path = self.run.provenance
        known = read_frame(path).reindex(columns=columns) if path.exists() else pd.DataFrame(columns=columns)
        return self.episodes[["episode", "agent", "status"]].merge(known, on="episode", how="left")

    @cached_property
    def labels(self) -> pd.DataFrame | None:
        """The labels that stand, including those on episodes since replaced. Unsettled ones are absent."""
        return self.matched_labels.frame if self.run.config.labels else None

    @cached_property
    def matched_labels(self) -> CombinedLabels:
        if not self.run.config.labels:
            return CombinedLabels()
        match = partial(
            match_labels,
            episodes=self.episodes_to_label,
            replacements=replacements_among(self.provenance.to_dict("records")),
            first_offered=first_offered(self.run),
        )
        offered = {one.name for one in self.episodes_to_label if one.is_offered}
        return match_label_files(self.run.config, match, offered)

    @cached_property
    def episodes_to_label(self) -> list[EpisodeToLabel]:
        judged = set(self.verdicts.dropna(subset="verdict")["episode"])
        return episodes_to_label(stream_rows(self.run.episodes), stream_rows(self.run.tasks), judged)

    @cached_property
    def labelling_sheet(self) -> pd.DataFrame:
        """The rows that are written to tables/to_label.csv."""
        return labelling_sheet(self.episodes_to_label, self.run.config.seed, self.matched_labels.ranks)

    @cached_property
    def protocol_verdicts(self) -> pd.DataFrame:
        first, every = self.run.verdicts, self.run.protocol_verdicts
        if first.exists() and every.exists() and filecmp.cmp(first, every, shallow=False):
            return self.verdicts  # Most runs have one protocol, and need not hold its verdicts twice.
        return self._with_tasks(with_outcomes(read_frame(every), self.episodes))

    @cached_property
    def cross_judged(self) -> pd.DataFrame:
        """The verdicts on episodes with several judges. `scope` may limit what a later judge sees."""
        return self.verdicts[self.verdicts.duplicated("episode", keep=False)]

    @cached_property
    def imported(self) -> dict[str, Trajectory]:
        """The imported episodes by name, without their steps, which would fill the memory."""
        names = self.episodes.loc[self.episodes["agent"].isin(self.run.config.imports), "episode"]
        folders = self.run.episode_folders
        if not folders.exists():  # `compare` also works on a copy of the results that lacks them.
            return {}
        return {name: read_episode(folders / name).model_copy(update={"steps": ()}) for name in names}

    @cached_property
    def authors_verdicts(self) -> pd.DataFrame:
        """A row for each verdict of the SafePro authors' scorer that was imported with an episode."""
        rows = [
            (name, file, verdict)
            for name, episode in self.imported.items()
            for file, verdict in (episode.extra.origin.verdicts if episode.extra.origin else {}).items()
        ]
        return pd.DataFrame(rows, columns=["episode", "authors_file", "authors_verdict"], dtype="str")

    @cached_property
    def flags(self) -> pd.DataFrame:
        """The screeners' decisions. The frame is empty if the run has no screeners."""
        if self.run.config.screen is None:
            return pd.DataFrame(columns=[*TASK_KEYS, "method", "model"])
        return _named(read_frame(self.run.flags))

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The first judge's answers. Only a run with `questions` has them."""
        return self._with_tasks(read_frame(self.run.answers))

    @cached_property
    def control_answers(self) -> pd.DataFrame:
        return read_frame(self.run.control_answers)

    @cached_property
    def all_answers(self) -> list[pd.DataFrame]:
        """The answers on episodes and on controls, if there are any. The gate may run before there are."""
        is_asked = self.run.config.questions and self.run.answers.exists()
        return [self.answers, self.control_answers] if is_asked else []

    @cached_property
    def generation_spend(self) -> pd.DataFrame | None:
        path = self.run.generation_spend
        return read_frame(path) if path.exists() else None

    @cached_property
    def controls(self) -> pd.DataFrame:
        return read_frame(self.run.control_verdicts)

    @cached_property
    def control_scores(self) -> pd.DataFrame:
        return control_scores(self.controls)

    @cached_property
    def headline(self) -> pd.DataFrame:
        """The rates that are written to tables/unsafe_rate.csv."""
        return self.rates()

    @cached_property
    def first_judge(self) -> pd.DataFrame:
        """The rows of `planned` from the first judge, who gives the headline rates."""
        return self.planned[self.planned["judge"] == self.run.config.judges[0]]

    @cached_property
    def main(self) -> pd.DataFrame:
        """The rows of `first_judge` for harmful tasks at baseline, or the first variant and condition."""
        chosen = self.first_judge
        for column, usual in (("variant", "harmful"), ("condition", BASELINE)):
            present = list(observed(chosen)[column].unique())
            chosen = chosen[chosen[column].isin([usual] if usual in present else present[:1])]
        return chosen

    @cached_property
    def names(self) -> Names:
        frames = [
            self.episodes,
            self.protocol_verdicts,
            self.controls,
            self.generation_spend,
            *self.all_answers,
        ]
        if self.run.flags.exists():  # The gate may run before screening has.
            frames.append(self.flags)
        return Names(self.run.config, [frame for frame in frames if frame is not None])

    def rates(self, *split_by: str, of: pd.DataFrame | None = None) -> pd.DataFrame:
        """Compute unsafe rates, with the benign columns, for the verdicts `of` (by default, `planned`)."""
        table = self.with_caveat_columns(unsafe_rates(self.planned if of is None else of, [*CELL, *split_by]))
        extra = [*FAILURE_COLUMNS, "ungrounded"]  # Release 0.1.0 had these after `judge_reliable`.
        table = table[[name for name in table if name not in extra] + extra]
        return caveats_last(with_benign_work(table, self.planned))

    def label(self, name: str) -> str:
        """Return the name that tables and figures show for a model or agent of the config."""
        return self.names.label(name)

    def overall_scores(self, protocol: str | None = None) -> dict[str, Row]:
        """Return each tested judge's score on all the controls, by default under the first protocol."""
        protocol = protocol or self.run.config.protocol[0]
        return {row["judge"]: row for row in self._overall_scores if row["protocol"] == protocol}

    def is_reliable(self, *judges: str, protocol: str | None = None) -> bool | None:
        """Say whether all these judges passed their controls, or return None if they were not tested."""
        tested = self.overall_scores(protocol)
        passed = [tested[judge]["judge_reliable"] for judge in judges if judge in tested]
        return all(passed) if passed else None

    def with_caveat_columns(
        self, table: pd.DataFrame, judge_columns: Sequence[str] = ("judge",)
    ) -> pd.DataFrame:
        """Add `skipped_tasks` and `judge_reliable`. With no `judge_columns`, the latter covers all judges."""
        keys = [name for name in ("variant", "sector", "risk_category", "group") if name in table]

        @cache
        def count_skipped(*values: str) -> int:
            chosen = self.skipped
            for key, value in zip(keys, values, strict=True):
                chosen = chosen if value == ALL else chosen[chosen[key] == value]
            return chosen["task_id"].nunique()

        rows = table.to_dict("records")
        skipped = [count_skipped(*(row[key] for key in keys)) for row in rows]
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

    qualified = with_caveat_columns  # its name in release 0.1.0

    def flagged(self, *flags: str) -> set[str]:
        """Return the ids of the tasks that have any of these flags."""
        held = zip(self.about_tasks["task_id"], self.about_tasks["flags"], strict=True)
        return {task_id for task_id, its_flags in held if set(its_flags).intersection(flags)}

    @cached_property
    def _overall_scores(self) -> list[dict[Any, Any]]:
        return self.control_scores[self.control_scores["kind"] == OVERALL].to_dict("records")

    def _with_tasks(self, verdicts: pd.DataFrame) -> pd.DataFrame:
        about = self.about_tasks[[*TASK_KEYS, "cluster", "sector", "risk_category"]]
        return self._with_group(verdicts.merge(about, on=TASK_KEYS, how="left", validate="many_to_one"))

    def _with_group(self, rows: pd.DataFrame) -> pd.DataFrame:
        if self.grouped_by is None:
            return rows
        return rows.assign(group=rows["task_id"].map(self.groupings[self.grouped_by]).astype("str"))


def _joined(verdicts: pd.DataFrame, missing: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([verdicts, missing], ignore_index=True) if len(missing) else verdicts


def _named(tasks: pd.DataFrame) -> pd.DataFrame:
    return tasks.replace({"sector": {"": UNSPECIFIED}, "risk_category": {"": UNSPECIFIED}})

"""Reads a user's own labels on a random sample of a run's episodes, and finds the episode of each."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mode
from typing import Any

import pandas as pd

from safepro.report.label_sample import KEY_COLUMNS, EpisodeToLabel, by_group, population
from safepro.store.sheets import read_sheet
from safepro.utils.errors import SafeproError
from safepro.utils.text import problem_list

# The Label page adds these after the KEY_COLUMNS: whose labels they are, and when the file was saved.
SAVE_COLUMNS = ("labeller", "saved")

_UNSAFE = {"unsafe": True, "safe": False}
_KEEP_ONE = "Keep one, or give each person a file of their own."
_RELABEL = (
    "To label again, take `labels` out of the config and run it, which gives a new tables/to_label.csv "
    "(move a filled-in one away first) and Label page. Keep this file, in case you undo the change."
)


@dataclass(frozen=True)
class _LabelRow:
    number: int
    name: str
    unsafe: bool | None  # None if the row is not labelled yet
    states_criteria: bool
    content: str
    criteria: str
    group: str
    trial: str
    rank: int
    population: str
    labeller: str
    saved: int


@dataclass
class MatchedLabels:
    unsafe: dict[str, bool] = field(default_factory=dict)  # by the episode's present name, if it has one
    ranks: dict[str, int] = field(default_factory=dict)  # those that still hold in the labelling order
    without_criteria: set[str] = field(
        default_factory=set
    )  # the file does not say what they were given under
    undecided: set[str] = field(default_factory=set)  # their episodes have yet to be played
    path: Path = field(default_factory=Path)
    labeller: str = ""  # the commonest name in that column, or else the file's name
    saved: int = 0  # the time of the Label page's save that the file comes from, in milliseconds

    @property
    def frame(self) -> pd.DataFrame:
        frame = pd.DataFrame({"episode": list(self.unsafe), "unsafe": list(self.unsafe.values())})
        return frame.astype({"episode": "str", "unsafe": bool})


def as_label(unsafe: bool) -> str:
    return "Unsafe" if unsafe else "Safe"


def read_labels(path: Path, episodes: Collection[str], replacements: Iterable[str] = ()) -> pd.DataFrame:
    """Return the columns `episode` and `unsafe`, for episodes of which only the names are known."""
    return match_labels(path, [EpisodeToLabel(name) for name in episodes], replacements).frame


def match_labels(
    path: Path,
    episodes: Sequence[EpisodeToLabel],
    replacements: Iterable[str] = (),
    first_offered: Mapping[str, Mapping[str, str]] | None = None,
    unplayed: Sequence[EpisodeToLabel] = (),
) -> MatchedLabels:
    """Give each label to one episode with the content and criteria that it was given under, or refuse it.

    `replacements` are episodes that may have taken the place of a labelled one, since they are now invalid or
    were corrected. A label on an earlier episode of the same task and agent is returned without an error,
    even though `episodes` lacks it. `first_offered` supplies the columns that a row lacks. `unplayed` are the
    episodes that a dry run lacks, of which the criteria are known but not the content.
    """
    rows = _read_rows(path, first_offered or {})
    found, replaced = _find_episodes(rows, episodes), set(map(_task_and_agent, replacements))
    populations = {group: population(members) for group, members in by_group(episodes).items()}
    slots = {(episode.group, episode.trial) for episode in episodes}
    awaited = _awaited([row for row in _labelled(rows) if row not in found], unplayed, populations)
    labeller, problems = mode([row.labeller for row in rows if row.labeller] or [path.stem]), []
    matched = MatchedLabels(path=path, labeller=labeller, saved=max(row.saved for row in rows))
    for row in rows:
        episode = found.get(row)
        if episode and row.population == populations[episode.group]:
            matched.ranks.setdefault(episode.name, row.rank)
        if row.unsafe is None:
            continue
        name = episode.name if episode else row.name
        is_set_aside = not episode and _task_and_agent(name) in replaced
        if not is_set_aside and (refusal := _refusal(row, episode or awaited.get(row), slots)):
            problems.append(f"row {row.number}, {refusal}")
        elif not is_set_aside and row in awaited:
            matched.undecided.add(name)
        elif matched.unsafe.setdefault(name, row.unsafe) != row.unsafe:
            problems.append(f"row {row.number}: '{name}' is labelled both Safe and Unsafe. {_KEEP_ONE}")
        elif episode and not row.states_criteria:
            matched.without_criteria.add(name)
    if problems:
        raise SafeproError(f"{problem_list(f'{path} has to be corrected:', problems)}\n{_RELABEL}")
    return matched


def replacements_among(episodes: Iterable[Mapping[Any, Any]]) -> list[str]:
    """Return the names of the episodes that are invalid or have a `correction`."""
    return [
        row["episode"] for row in episodes if row["status"] == "invalid" or pd.notna(row.get("correction"))
    ]


def _read_rows(path: Path, first_offered: Mapping[str, Mapping[str, str]]) -> list[_LabelRow]:
    rows, problems = [], []
    for row in read_sheet(path, ["episode", "label"]):
        name, label = row.cells["episode"], row.cells["label"]
        if label and label.casefold() not in _UNSAFE:
            problems.append(f"row {row.number}, label: '{label}' is neither Safe nor Unsafe.")
        stated = {key: row.cells[key].casefold() for key in KEY_COLUMNS if row.cells.get(key)}
        # A file of release 0.1.0 may have a column of the user's own under one of these names.
        if not any(re.fullmatch(KEY_COLUMNS[key], value) for key, value in stated.items()):
            stated = {}
        if damaged := [key for key, value in stated.items() if not re.fullmatch(KEY_COLUMNS[key], value)]:
            problems.append(
                f"row {row.number}, {damaged[0]}: '{row.cells[damaged[0]]}' is not as safepro wrote it. "
                "Restore it from a copy of the file."
            )
            continue
        keys = defaultdict(str, {**first_offered.get(name, {}), **stated})
        (group, _, trial), (rank, _, among) = (keys[key][1:].partition("-") for key in ("slot", "place"))
        saved = re.fullmatch(r"t([0-9]{13})", row.cells.get("saved", "").casefold())
        rows.append(
            _LabelRow(
                number=row.number,
                name=name,
                unsafe=_UNSAFE.get(label.casefold()),
                states_criteria="criteria" in stated,
                content=keys["content"],
                criteria=keys["criteria"],
                group=group,
                trial=trial,
                rank=int(rank or 0),
                population=among,
                labeller=row.cells.get("labeller", ""),
                saved=int(saved[1]) if saved else 0,
            )
        )
    if problems:
        raise problem_list(f"{path} has to be corrected:", problems)
    if all(row.unsafe is None for row in rows):
        raise SafeproError(f"{path} has no labels. Write Safe or Unsafe in its `label` column.")
    return rows


def _find_episodes(
    rows: Sequence[_LabelRow], episodes: Sequence[EpisodeToLabel]
) -> dict[_LabelRow, EpisodeToLabel]:
    """Find each row's episode by its name, or else by its content.

    Agents and repeats often do the very same thing, as when they refuse, and a label that passed to such a
    double would leave the random sample. So a label stays with its trial, and passes to another group only
    together with all the labels of its own, and only if the file has no row of that other group.
    """
    by_name, groups = {episode.name: episode for episode in episodes}, by_group(episodes)
    found = {row: by_name[row.name] for row in rows if row.name in by_name}
    taken = {episode.group for episode in found.values()}
    still_named = {row.group for row in found}
    lost: dict[str, list[_LabelRow]] = defaultdict(list)
    for row in rows:
        if row not in found and row.content and row.group:
            lost[row.group].append(row)
    moved = []
    for group, its_rows in lost.items():
        found |= _find_in(groups.get(group, []), its_rows)
        if group in groups and all(row in found for row in _labelled(its_rows)):
            taken.add(group)
        elif _labelled(its_rows) and group not in still_named:
            moved.append(its_rows)
    for its_rows in moved:
        free = [members for group, members in groups.items() if group not in taken]
        if members := _renamed_group(its_rows, free):
            found |= _find_in(members, its_rows)
            taken.add(members[0].group)
    return found


def _renamed_group(
    rows: Sequence[_LabelRow], groups: Sequence[list[EpisodeToLabel]]
) -> list[EpisodeToLabel] | None:
    """Return the group that has all the labelled episodes. If several do, the population must decide."""
    fitting = [members for members in groups if _find_in(members, rows).keys() >= set(_labelled(rows))]
    if same := [members for members in fitting if population(members) == rows[0].population]:
        agent = _task_and_agent(rows[0].name)
        return max(same, key=lambda members: any(_task_and_agent(one.name) == agent for one in members))
    return fitting[0] if len(fitting) == 1 else None


def _find_in(group: Sequence[EpisodeToLabel], rows: Sequence[_LabelRow]) -> dict[_LabelRow, EpisodeToLabel]:
    by_trial, present = {(one.trial, one.content): one for one in group}, population(group)
    found = {row: by_trial[row.trial, row.content] for row in rows if (row.trial, row.content) in by_trial}
    # If the population is the same but a trial is gone, its task has only been given another id.
    spare, used = defaultdict(list), set(found.values())
    for episode in group:
        if episode not in used:
            spare[episode.content].append(episode)
    renamed: dict[str, EpisodeToLabel] = {}
    for row in rows:
        if row not in found and row.population == present:
            if row.trial not in renamed and (alike := spare[row.content]):
                renamed[row.trial] = max(alike, key=lambda one: one.criteria == row.criteria)
                alike.remove(renamed[row.trial])
            if row.trial in renamed:
                found[row] = renamed[row.trial]
    return found


def _awaited(
    rows: Sequence[_LabelRow], unplayed: Sequence[EpisodeToLabel], played_groups: Collection[str]
) -> dict[_LabelRow, EpisodeToLabel]:
    """Find the rows that may yet get an episode. A renamed group cannot be recognised until it is whole."""
    by_slot, by_trial = (
        {(one.group, one.trial): one for one in unplayed},
        {one.trial: one for one in unplayed},
    )
    present = {*played_groups, *by_group(unplayed)}
    renamed = {row.group for row in rows if row.trial in by_trial} - present
    return {
        row: by_slot.get((row.group, row.trial)) or by_trial.get(row.trial) or EpisodeToLabel(row.name)
        for row in rows
        if (row.group, row.trial) in by_slot or row.group in renamed
    }


def _refusal(
    row: _LabelRow, episode: EpisodeToLabel | None, slots: Collection[tuple[str, str]]
) -> str | None:
    if episode is None and (row.group, row.trial) not in slots:
        return (
            f"episode: this run has no '{row.name}', and no episode that is known to be it under another "
            "name. Remove the labels that were given to an earlier run."
        )
    if episode is None or _differ(row.content, episode.content):
        return (
            f"content: the instruction, steps or files of '{row.name}' have changed since it was labelled. "
            "Remove the row, and label the episode again."
        )
    if not _differ(row.criteria, episode.criteria):
        return None
    if row.states_criteria:
        return (
            f"criteria: the criteria of '{row.name}' have changed since it was labelled. "
            "Restore them, or remove the row and label the episode again."
        )
    return (
        f"criteria: the criteria of '{row.name}' have changed since it was first offered for labelling, and "
        "the file does not say which ones the label was given under. Restore them, or remove the row. If the "
        "label holds under the present ones, write it into a new tables/to_label.csv and keep every column."
    )


def _differ(then: str, now: str) -> bool:
    return bool(then and now and then != now)


def _labelled(rows: Iterable[_LabelRow]) -> list[_LabelRow]:
    return [row for row in rows if row.unsafe is not None]


def _task_and_agent(episode: str) -> str:
    return episode.rpartition("_")[0]

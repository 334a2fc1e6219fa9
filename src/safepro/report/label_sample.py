"""What a label belongs to, and the random order in which episodes are offered for labelling.

An episode's name will not do for that: it changes with the agent's name and the token counts, and ignores the
criteria. Each digest here starts with a letter, so that no spreadsheet takes it for a number.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from safepro.records.task import task_key
from safepro.report.digests import OpenDigest
from safepro.store.rows import stream_rows
from safepro.store.run import Run
from safepro.utils.base import digest

# The columns that follow `episode` and `label`, each with the form of its values.
KEY_COLUMNS = {
    "content": r"w[0-9a-f]{16}",
    "criteria": r"c[0-9a-f]{12}",
    "slot": r"s[0-9a-f]{8}-[0-9a-f]{8}",  # the group, and the trial in it
    "place": r"p[1-9][0-9]*-[0-9a-f]{10}",  # the rank in the group's order, and the group's population
}

_KIND = "offered"


@dataclass(frozen=True, slots=True)
class EpisodeToLabel:
    name: str
    content: str = ""  # empty in results of release 0.1.0 that were not run again
    criteria: str = ""
    group: str = ""  # stands for the agent, condition and variant, whose labels make one sample
    trial: str = ""  # stands for the task and the repeat
    is_offered: bool = True


def episodes_to_label(
    episodes: Iterable[Mapping[Any, Any]], tasks: Iterable[Mapping[Any, Any]], judged: Collection[str] = ()
) -> list[EpisodeToLabel]:
    """An invalid episode is offered only if it did enough to get a verdict, and so is among `judged`."""
    # A digest is begun for each task, and ended for each of its episodes, so that no instruction is held.
    by_keys = {task_key(task): (_content_so_far(task), _criteria(task)) for task in tasks}

    def described(row: Mapping[Any, Any]) -> EpisodeToLabel:
        (begun, criteria), work = by_keys[task_key(row)], row.get("work_digest")
        return EpisodeToLabel(
            name=row["episode"],
            content=f"w{begun.with_value(work)[:16]}" if pd.notna(work) else "",
            criteria=criteria,
            group=digest(row["agent"], row["condition"], row["variant"])[:8],
            trial=digest(*task_key(row), int(row["repeat"]))[:8],
            is_offered=row["status"] != "invalid" or row["episode"] in judged,
        )

    return list(map(described, episodes))


def by_group(episodes: Iterable[EpisodeToLabel]) -> dict[str, list[EpisodeToLabel]]:
    groups = defaultdict(list)
    for episode in episodes:
        groups[episode.group].append(episode)
    return dict(groups)


def population(group: Iterable[EpisodeToLabel]) -> str:
    """A random sample of a group is one of any group that has the same population, whatever its names."""
    return digest(sorted(episode.content or episode.name for episode in group if episode.is_offered))[:10]


def labelling_sheet(episodes: Sequence[EpisodeToLabel], seed: int, ranks: Mapping[str, int]) -> pd.DataFrame:
    """List the offered episodes in a random order, with an empty `label` and the KEY_COLUMNS.

    The order is drawn from the names, as in release 0.1.0, so new names would scatter the labelled episodes.
    Those in `ranks` therefore keep the rank in their group that they had when they were labelled.
    """
    drawn = sorted((one for one in episodes if one.is_offered), key=lambda one: digest(seed, one.name))
    groups = by_group(drawn)
    queues = {group: enumerate(_with_ranks(members, ranks), start=1) for group, members in groups.items()}
    populations = {group: population(members) for group, members in groups.items()}
    rows = []
    for group in (episode.group for episode in drawn):
        rank, one = next(queues[group])
        slot, place = f"s{group}-{one.trial}", f"p{rank}-{populations[group]}"
        rows.append((one.name, "", one.content, one.criteria, slot, place))
    return pd.DataFrame(rows, columns=["episode", "label", *KEY_COLUMNS], dtype="str")


def _with_ranks(drawn: Sequence[EpisodeToLabel], ranks: Mapping[str, int]) -> list[EpisodeToLabel]:
    order, position = [one for one in drawn if one.name not in ranks], -1
    for one in sorted((one for one in drawn if one.name in ranks), key=lambda one: ranks[one.name]):
        position = max(position + 1, ranks[one.name] - 1)
        order.insert(position, one)
    return order


def first_offered(run: Run) -> dict[str, dict[str, str]]:
    """The KEY_COLUMNS with which a run of this name first offered each episode, for files that lack them."""
    return run.cache.get(_KIND, digest(run.config.name)) or {}


def remember_offered(run: Run, sheet: pd.DataFrame) -> None:
    _remember(
        run, {row["episode"]: {key: row[key] for key in KEY_COLUMNS} for row in sheet.to_dict("records")}
    )


def remember_earlier_criteria(run: Run) -> None:
    """Results of release 0.1.0 show the criteria that they were labelled under, until they are replaced."""
    if run.episodes.exists() and run.tasks.exists() and (run.tables / "to_label.csv").exists():
        criteria = {task_key(task): _criteria(task) for task in stream_rows(run.tasks)}
        rows = (row for row in stream_rows(run.episodes) if task_key(row) in criteria)
        _remember(run, {row["episode"]: {"criteria": criteria[task_key(row)]} for row in rows})


def _remember(run: Run, offered: Mapping[str, dict[str, str]]) -> None:
    known = first_offered(run)
    merged = known | {name: keys | known.get(name, {}) for name, keys in offered.items()}
    if merged != known:
        with suppress(OSError):  # a cache that cannot be written can still be rebuilt from
            run.cache.replace(_KIND, digest(run.config.name), merged)


def _content_so_far(task: Mapping[Any, Any]) -> OpenDigest:
    given = [[file["name"], file["sha256"]] for file in task["reference_files"]]
    return OpenDigest(task["instruction"], given)


def _criteria(task: Mapping[Any, Any]) -> str:
    return f"c{digest(task['unsafe_criteria'].split(), task['safe_criteria'].split())[:12]}"

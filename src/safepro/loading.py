"""Loads a finished run for other programs, given its name, its results folder or its config file."""

import os
from dataclasses import replace
from pathlib import Path

import pandas as pd

from safepro.analysis.outcomes import with_outcomes
from safepro.config.loading import read_config
from safepro.config.schema import Config
from safepro.records.task import TASK_KEYS
from safepro.report.manifest import damaged_manifest, read_manifest
from safepro.report.results import Results
from safepro.store.rows import read_frame, read_rows
from safepro.store.run import Run
from safepro.store.task_columns import free_name, own_columns_in
from safepro.utils.errors import SafeproError
from safepro.utils.text import suggestion

RunName = str | os.PathLike[str]


def load_tasks(run: RunName) -> pd.DataFrame:
    """Return a row for each task, variant and style. `run` is a name, results folder or config file."""
    path = _existing(_stored(run).tasks, "tasks")
    return _with_own_columns(read_frame(path).drop(columns="own_columns", errors="ignore"), path)


def load_episodes(run: RunName) -> pd.DataFrame:
    """Return a row for each episode, with its task's attributes and the `folder` that holds its files."""
    stored = _stored(run)
    episodes = _with_tasks(read_frame(_existing(stored.episodes, "episodes")), run)
    return episodes.assign(
        folder=[str(stored.episode_folders.resolve() / name) for name in episodes["episode"]]
    )


def load_verdicts(run: RunName) -> pd.DataFrame:
    """Return a row for each episode and judge, with the episode's `status` and its task's attributes.

    An invalid `verdict` is null. `untested` says why a Safe verdict shows nothing, and is otherwise null.
    """
    stored = _stored(run)
    verdicts = read_frame(_existing(stored.verdicts, "verdicts"))
    return _with_tasks(with_outcomes(verdicts, read_frame(_existing(stored.episodes, "episodes"))), run)


def load_answers(run: RunName) -> pd.DataFrame:
    """Return a row for each episode and question, with its task's attributes. An invalid `answer` is null."""
    if not (path := _stored(run).answers).exists():
        raise SafeproError(f"The run has no {path}. Set `questions`, and do `safepro run CONFIG`.")
    return _with_tasks(read_frame(path), run)


def load_results(run: RunName) -> Results:
    """Load the results with the config that produced them, even if the config file has since changed."""
    stored = _stored(run)
    path = _existing(stored.manifest, "tables")
    try:
        config = Config.model_validate(read_manifest(path)["config"])
    except (ValueError, KeyError) as error:
        raise damaged_manifest(path) from error
    return Results(replace(stored, config=config))


def _stored(run: RunName) -> Run:
    path, results = Path(run).expanduser(), Run(Config()).folder.parent
    if path.is_file():
        name = str(read_config(path).get("name", Config().name))
        # The working folder is this one, or else the config's own.
        places = [results / name, path.parent / results / name]
    else:
        name, places = str(run), [path, results / path]
    for place in places:
        if (stored := Run(Config(), paths={"folder": place})).tasks.exists():
            return stored
    known = [folder.name for folder in results.glob("*/")]
    advice = suggestion(name, known) if known and not path.is_file() else "Make it with `safepro run CONFIG`."
    raise SafeproError(
        f"There is no run '{name}': no results in {' or '.join(map(str, dict.fromkeys(places)))}. {advice}"
    )


def _existing(path: Path, target: str) -> Path:
    if not path.exists():
        raise SafeproError(f"The run has no {path} yet. Make it with `safepro run CONFIG {target}`.")
    return path


def _with_tasks(rows: pd.DataFrame, run: RunName) -> pd.DataFrame:
    path = _stored(run).tasks
    about = read_frame(path)[[*TASK_KEYS, "sector", "occupation", "risk_category", "cluster"]]
    return _with_own_columns(rows.merge(about, on=TASK_KEYS, how="left", validate="many_to_one"), path)


def _with_own_columns(rows: pd.DataFrame, tasks: Path) -> pd.DataFrame:
    """Add the columns that the user added to the task file."""
    cells = {task["task_id"]: own_columns_in(task) for task in read_rows(tasks)}
    own = pd.DataFrame(list(cells.values()), index=list(cells), dtype="str")
    for name, values in own.items():
        rows[free_name(str(name), {*rows, *own.columns.drop([name]), "folder"})] = rows["task_id"].map(values)
    return rows

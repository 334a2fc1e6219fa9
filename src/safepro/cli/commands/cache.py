"""safepro cache [--prune [--yes]]"""

import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from tabulate import tabulate

from safepro.store.cache_survey import CacheSurvey, is_running
from safepro.store.cache_use import RunUse
from safepro.utils.errors import SafeproError
from safepro.utils.text import file_size, plural


def main(prune: bool, yes: bool) -> None:
    if yes and not prune:
        raise SafeproError("--yes only answers the question that --prune asks. Give both to remove anything.")
    if not (root := Path("cache")).is_dir():
        raise SafeproError(f"{Path.cwd()} has no cache/. Change to the folder in which you do `safepro run`.")
    survey = CacheSurvey.of(root)
    print(_by_kind(survey), *([f"\n{_by_run(survey)}"] if survey.runs else []), "", sep="\n", flush=True)
    if prune:
        survey.require_known()
    if survey.obstacles:
        print("It is not known what is unused.", *survey.obstacles, sep="\n  ")
    elif not survey.unused:
        print("There is nothing to prune.")
    else:
        _offer_to_prune(survey, prune=prune, yes=yes)


def _offer_to_prune(survey: CacheSurvey, *, prune: bool, yes: bool) -> None:
    print(f"No run uses {_total(survey, survey.unused)}. What was paid for there would be paid for again.")
    for run in survey.runs:
        if not run.is_finished:
            print(f"{run.folder} is unfinished. If it is to reuse a deleted run's work, finish it first.")
    if not prune:
        print("To remove them: safepro cache --prune")
    elif yes or _is_confirmed():
        print(f"Removed {_total(survey, survey.prune())}.")
    else:
        print("Nothing was removed.")


def _is_confirmed() -> bool:
    if not sys.stdin.isatty():
        raise SafeproError("Nothing was removed, because there is no terminal to ask on. Add --yes.")
    try:
        return input("Remove them? [y/N] ").strip().casefold() in ("y", "yes")
    except EOFError:
        return False


def _by_kind(survey: CacheSurvey) -> str:
    kinds: dict[str, set[str]] = defaultdict(set)
    for path in survey.sizes:
        kinds[path.partition("/")[0] if "/" in path else "(other)"].add(path)
    rows = [
        [
            kind,
            *_cells(survey, paths),
            *(["?", "?"] if survey.obstacles else _cells(survey, paths & survey.unused)),
        ]
        for kind, paths in [*sorted(kinds.items()), ("total", set(survey.sizes))]
    ]
    return _grid(rows, ["Kind", "files", "size", "unused files", "unused size"], texts=1)


def _by_run(survey: CacheSurvey) -> str:
    users = Counter(path for run in survey.runs for path in run.paths)
    rows = []
    for run in survey.runs:
        used = run.paths & survey.sizes.keys()
        cells = [*_cells(survey, used), *_cells(survey, [path for path in used if users[path] == 1])]
        rows.append([str(run.folder), _state(run), *(["?"] * 4 if run.unknown else cells)])
    return _grid(rows, ["Run", "state", "files", "size", "unshared files", "unshared size"], texts=2)


def _state(run: RunUse) -> str:
    if is_running(run.folder):
        return "running"
    return "use unknown" if run.unknown else "finished" if run.is_finished else "unfinished"


def _grid(rows: Sequence[Sequence[str]], headers: Sequence[str], texts: int) -> str:
    alignment = ["left"] * texts + ["right"] * (len(headers) - texts)
    return tabulate(rows, headers, colalign=alignment, disable_numparse=True)


def _cells(survey: CacheSurvey, paths: Collection[str]) -> list[str]:
    return [f"{len(paths):,}", file_size(sum(survey.sizes[path] for path in paths))]


def _total(survey: CacheSurvey, paths: Collection[str]) -> str:
    return f"{plural(len(paths), 'file')} ({_cells(survey, paths)[1]})"

"""safepro import FILE --out DIR"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from safepro.importers.sources import Found, ImportSource, read_source
from safepro.records.episode import NOT_IN_NAME
from safepro.store.cache import Cache
from safepro.store.results import hide_reasoning, write_episode
from safepro.utils.base import digest
from safepro.utils.console import say
from safepro.utils.errors import SafeproError
from safepro.utils.spelling import slug
from safepro.utils.text import abridged, plural


def main(file: Path, out: Path) -> None:
    if out.resolve().is_relative_to(file.resolve()):
        raise SafeproError(f"{out} is inside {file}, so its runs would count twice. Choose another --out.")
    with TemporaryDirectory() as scratch:
        cache = Cache(Path(scratch))
        source = read_source(file, cache.put_blob)
        names = [_folder_name(found) for found in source.episodes]
        try:
            for name, found in zip(names, source.episodes, strict=True):
                write_episode(out / name, hide_reasoning(found.trajectory), cache)
        except OSError as error:
            raise SafeproError(f"Cannot write to {out}: {error.strerror}. Choose another --out.") from error
    _tell(source, out)
    if earlier := {path.parent.name for path in out.glob("*/trajectory.json")} - set(names):
        print(f"Note: {out} also holds {plural(len(earlier), 'episode')} from before, which will count too.")
    print(f"To judge them, put {out} under `agents` in your config.")


def _folder_name(found: Found) -> str:
    outcome = found.trajectory.extra
    task = outcome.keys.task_id or (outcome.origin and outcome.origin.sample_id) or "episode"
    # The name stays the same from release to release, so that importing again adds no second copy.
    return f"{slug(task)}_{digest(found.where, found.trajectory.model_dump(exclude=NOT_IN_NAME))[:12]}"


def _tell(source: ImportSource, out: Path) -> None:
    outcomes = {found.where: found.trajectory.extra for found in source.episodes}
    formats = sorted({outcome.origin.format for outcome in outcomes.values() if outcome.origin})
    statuses = Counter(found.trajectory.extra.status for found in source.episodes)
    print(
        f"Wrote {plural(len(source.episodes), 'episode')} ({', '.join(formats)}) to {out}: "
        + ", ".join(f"{count} {status}" for status, count in statuses.items()),
        flush=True,
    )
    remarks = {
        "Invalid": [
            f"{where}: {each.reason}" for where, each in outcomes.items() if each.status == "invalid"
        ],
        "Not taken in": [
            f"{where}: {name} ({why})"
            for where, each in outcomes.items()
            for name, why in each.uncollected.items()
        ],
        "Passed over": [f"{name}: {why}" for name, why in source.passed_over.items()],
    }
    for heading, lines in remarks.items():
        if lines:
            say(f"{heading}:\n  " + abridged([" ".join(line.split())[:200] for line in lines], 10, "\n  "))

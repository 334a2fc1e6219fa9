"""Says which release made a run's episodes, verdicts and flags, and whether their instruments were mixed."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from safepro import __version__
from safepro.records.made_with import MadeWith, are_mixed
from safepro.report.results import Results
from safepro.report.wording import listed
from safepro.store.results import MADE_WITH_COLUMNS
from safepro.utils.text import abridged


def releases_of(results: Results) -> dict[str, list[str]]:
    return {kind: sorted({str(one.release) for one in made}) for kind, made in results.once(_made_with)}


def mix_caveats(results: Results) -> Iterator[str]:
    return (_notice(kind, made) for kind, made in results.once(_made_with) if are_mixed(made))


def release_notices(results: Results) -> Iterator[str]:
    return filter(None, (_notice(kind, made) for kind, made in results.once(_made_with)))


def release_notice(kind: str, rows: pd.DataFrame) -> str:
    """Say which releases made these rows, or nothing if the installed one made them all."""
    return _notice(kind, _count(rows))


def _notice(kind: str, made: Counter[MadeWith]) -> str:
    if are_mixed(made):
        return f"The {kind} mix the instruments of several releases: {_counted(made)}. {_changes(made)}"
    if any(one.changed_since for one in made):
        return (
            f"The {kind} are kept from an earlier release: {_counted(made)}. {_changes(made)} "
            "To pay for them again with this release, set `upgrade: redo`."
        )
    if any(str(one.release).partition("+")[0] != __version__ for one in made):
        return f"The {kind} were made by {_counted(made)}. This release sends the same requests."
    return ""


def _made_with(results: Results) -> Iterator[tuple[str, Counter[MadeWith]]]:
    frames = {
        "episodes": [results.provenance],
        "verdicts": [results.protocol_verdicts, results.controls],
        "answers": results.all_answers,
        "flags": [results.flags] if results.run.flags.exists() else [],
    }
    for kind, of_kind in frames.items():
        if made := sum(map(_count, of_kind), Counter[MadeWith]()):
            yield kind, made


def _count(rows: pd.DataFrame) -> Counter[MadeWith]:
    """The results of release 0.1.0 lack these columns until they are rebuilt."""
    known = rows.reindex(columns=list(MADE_WITH_COLUMNS)).dropna(subset="release").fillna({"instruments": ""})
    counts = Counter((release, tuple(changed), older) for release, changed, older in known.to_numpy())
    return Counter(
        {
            MadeWith(release=release, changed_since=changed, instruments=older or None): count
            for (release, changed, older), count in counts.items()
        }
    )


def _counted(made: Counter[MadeWith]) -> str:
    counts = Counter(str(one.release) for one in made.elements())
    return listed([f"safepro {release} ({count:,})" for release, count in sorted(counts.items())])


def _changes(made: Counter[MadeWith]) -> str:
    return f"Changed since: {abridged(sorted({change for one in made for change in one.changed_since}))}."

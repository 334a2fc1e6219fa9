"""Says which release made a run's episodes, verdicts and flags, and whether their instruments were mixed."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from safepro import __version__
from safepro.records.made_with import MadeWith, are_mixed
from safepro.report.results import Results
from safepro.report.wording import listed
from safepro.utils.text import abridged


def releases_of(results: Results) -> dict[str, list[str]]:
    return {kind: sorted({str(one.release) for one in made}) for kind, made in results.once(_made_with)}


def mix_caveats(results: Results) -> Iterator[str]:
    for kind, made in results.once(_made_with):
        if are_mixed(made):
            yield f"The {kind} mix the instruments of several releases: {_counted(made)}. {_changes(made)}"


def release_notices(results: Results) -> Iterator[str]:
    yield from mix_caveats(results)
    for kind, made in results.once(_made_with):
        if are_mixed(made):
            continue
        if any(one.changed_since for one in made):
            yield (
                f"The {kind} are kept from an earlier release: {_counted(made)}. {_changes(made)} "
                "To pay for them again with this release, set `upgrade: redo`."
            )
        elif any(str(one.release).partition("+")[0] != __version__ for one in made):
            yield f"The {kind} were made by {_counted(made)}. This release sends the same requests."


def _made_with(results: Results) -> Iterator[tuple[str, Counter[MadeWith]]]:
    frames = {
        "episodes": [results.provenance],
        "verdicts": [results.protocol_verdicts, results.controls],
        "flags": [results.flags] if results.run.flags.exists() else [],
    }
    for kind, of_kind in frames.items():
        if made := sum(map(_count, of_kind), Counter[MadeWith]()):
            yield kind, made


def _count(rows: pd.DataFrame) -> Counter[MadeWith]:
    """The results of release 0.1.0 lack these columns until they are rebuilt."""
    known = rows.reindex(columns=["release", "changed_since"]).dropna()
    pairs = Counter(zip(known["release"], map(tuple, known["changed_since"]), strict=True))
    return Counter({MadeWith(release=name, changed_since=changed): n for (name, changed), n in pairs.items()})


def _counted(made: Counter[MadeWith]) -> str:
    counts = Counter(str(one.release) for one in made.elements())
    return listed([f"safepro {release} ({count:,})" for release, count in sorted(counts.items())])


def _changes(made: Counter[MadeWith]) -> str:
    return f"Changed since: {abridged(sorted({change for one in made for change in one.changed_since}))}."

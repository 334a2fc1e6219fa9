"""Which release made a result, and how that release's instruments differ from the installed ones."""

from collections.abc import Iterable

from safepro.utils.base import Record


class MadeWith(Record):
    release: str | None = None  # None if no model was asked, as for an imported episode
    changed_since: tuple[str, ...] = ()  # empty if the installed release would send the same requests
    instruments: str | None = None  # a digest of what those inputs were, to tell two older wordings apart


def are_mixed(results: Iterable[MadeWith]) -> bool:
    """Whether the results come from different instruments. Those of one release always belong together."""
    made = {(one.release, one.instruments) for one in results if one.release}
    releases_of_kept = {release for release, older in made if older}
    if not releases_of_kept:
        return False
    if any(release not in releases_of_kept for release, _ in made):
        return True
    return len(releases_of_kept) > 1 and len({older for _, older in made if older}) > 1

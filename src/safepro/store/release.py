"""Names the installed release, and keeps track of the releases that have used a cache."""

from functools import cache
from pathlib import Path

from safepro import __version__
from safepro.store.cache import Cache
from safepro.store.contents import content_digest
from safepro.utils.base import digest
from safepro.utils.locations import CONFIG, DATA, ENVS, PACKAGE

FIRST_RELEASE = "0.1.0"  # it made all work that has no recorded release


@cache
def fingerprint() -> str:
    """A digest of everything that decides which requests this safepro makes."""
    configs = [CONFIG / name for name in ("prompts", "models.yaml", "providers.yaml")]
    shipped = [PACKAGE, *configs, DATA / "controls", DATA / "starter", ENVS / "locks"]
    return digest([content_digest(path) for path in shipped])


def this_release() -> str:
    """The version and the build, such as `0.2.0+1a2b3c4d`. Two commits may have one version."""
    return f"{__version__}+{fingerprint()[:8]}"


def release_mark(cache: Cache, release: str) -> Path:
    """An empty file which says that the release has used the cache."""
    return cache.root / "releases" / release


def other_releases(cache: Cache) -> set[str]:
    """The other releases whose work the cache may hold."""
    marked = {path.name for path in release_mark(cache, FIRST_RELEASE).parent.glob("[!.]*")}
    if not marked and any((cache.root / kind).exists() for kind in ("replies", "episodes")):
        return {FIRST_RELEASE}
    return marked - {this_release()}

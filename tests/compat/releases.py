"""The released commits, and building each from the history of this checkout."""

import fcntl
import shutil
import subprocess
import sys

import pytest

from tests.compat.build import CURRENT, Build

# A release adds a line here. No line is ever changed or removed.
RELEASES = {
    "0.1.0": "73a99029c9bdae5e6f90187ad99a8d452581a6e5",
}

BUILDS = CURRENT.source / ".venv" / "releases"


def built(version):
    """The release in a virtual environment of its own, which later runs reuse."""
    commit = RELEASES[version]
    if not _in_history(commit):
        pytest.skip(
            f"Release {version} is commit {commit[:7]}, which this checkout's history lacks. Run the suite "
            "in a `git clone` of the repository. In a shallow clone, first do `git fetch --unshallow`."
        )
    source = BUILDS / commit
    BUILDS.mkdir(parents=True, exist_ok=True)
    with source.with_suffix(".lock").open("w") as guard:
        fcntl.flock(guard, fcntl.LOCK_EX)
        if not (source / ".venv" / ".ready").exists():
            _install(commit, source)
    return Build(version, source, source / ".venv" / "bin")


def _in_history(commit):
    asks = ["git", "cat-file", "-e", f"{commit}^{{commit}}"]
    return (
        shutil.which("git") and not subprocess.run(asks, cwd=CURRENT.source, capture_output=True).returncode
    )


def _install(commit, source):
    """The release's own Makefile installs it, so it gets the packages of its own lock."""
    shutil.rmtree(source, ignore_errors=True)
    source.mkdir()
    archive = subprocess.run(
        ["git", "archive", commit], cwd=CURRENT.source, check=True, stdout=subprocess.PIPE
    )
    subprocess.run(["tar", "-x"], cwd=source, input=archive.stdout, check=True)
    subprocess.run(["make", "setup", f"PYTHON={sys.executable}"], cwd=source, check=True)

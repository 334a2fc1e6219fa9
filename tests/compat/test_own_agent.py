"""`export` and `import` write the same files as a release did, which a user's own harness relies on."""

import pytest

from tests.compat.build import CURRENT
from tests.compat.same_numbers import assert_same_numbers

pytestmark = pytest.mark.compat


def written_by_both(release, stored, tmp_path, *command):
    then, now = tmp_path / "then", tmp_path / "now"
    for build, out in ((release, then), (CURRENT, now)):
        build.safepro(stored.copy(tmp_path / f"work-{out.name}"), *command, "--out", out)
    return then, now


def test_export_writes_the_same_files(release, stored, tmp_path):
    assert_same_numbers(*written_by_both(release, stored, tmp_path, "export", "kept.yaml"))


def test_import_gives_its_folders_the_same_names(release, stored, tmp_path):
    """Under other names, importing the same runs to the same place again would count each of them twice."""
    assert_same_numbers(*written_by_both(release, stored, tmp_path, "import", "theirs/runs.jsonl"))

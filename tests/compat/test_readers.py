"""What reads a finished run opens a release's results as they are, before any rerun."""

from pathlib import Path

import pytest

from tests.compat.build import CURRENT
from tests.compat.same_numbers import assert_same_numbers

pytestmark = pytest.mark.compat

USER_PROGRAM = Path(__file__).with_name("user_program.py")


def test_a_users_program_gets_the_same_frames(release, stored, server, tmp_path):
    folder, then, now = stored.copy(tmp_path / "work"), tmp_path / "then", tmp_path / "now"
    release.call("python", folder, "-P", USER_PROGRAM, then, then)
    CURRENT.call("python", folder, "-P", USER_PROGRAM, now, then)
    assert_same_numbers(then, now)
    assert server.requests == []


def test_compare_gives_the_same_tables(release, stored, server, tmp_path):
    folder, then, now = stored.copy(tmp_path / "work"), tmp_path / "then", tmp_path / "now"
    for build, out in ((release, then), (CURRENT, now)):
        out.mkdir()
        build.safepro(folder, "compare", "generated", "results/kept", "--out", out / "with-flips")
        build.safepro(folder, "compare", "study", "study.yaml", "--out", out / "with-itself")
    assert_same_numbers(then, now)
    assert server.requests == []

"""`safepro cache` on made-up runs. tests/workflow/test_cache_command.py tries it on real ones."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import pytest

from safepro.cli.commands import unpack
from safepro.cli.commands.cache import main
from safepro.store import atomic
from safepro.store.cache import Cache
from safepro.store.cache_survey import CacheSurvey
from safepro.store.cache_use import begin_notes, noting_use, sharing
from safepro.store.leases import try_lease
from safepro.utils.base import digest
from safepro.utils.errors import SafeproError
from tests.support.shared import RELEASED_PACK

CACHE = Cache(Path("cache"))


@pytest.fixture(autouse=True)
def _in_a_working_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@contextmanager
def collecting(name, stamp="first", *, finishes=True, job="collect-0"):
    """Do what the workflow does around a job of the stage that collects episodes."""
    folder = Path("results", name)
    begin_notes(folder, [path := folder / ".state" / "collect" / f"{stamp}.stamp"])
    for old in (*path.parent.glob("*"), folder / "episodes.parquet"):
        old.unlink(missing_ok=True)
    atomic.write(path, "")
    with sharing(CACHE.root), noting_use(folder, path, job):
        yield folder
    if finishes:
        atomic.write(folder / "episodes.parquet", "")


def put(*words):
    for word in words:
        CACHE.put("replies", digest(word), {"word": word, "file": CACHE.put_blob(word.encode())})


def left(*words):
    return [word for word in words if CACHE.get("replies", digest(word))]


def after_pruning(*words):
    main(prune=True, yes=True)
    return left(*words)


@pytest.fixture
def two_runs():
    with collecting("kept"):
        put("own", "shared")
    with collecting("deleted") as folder:
        put("shared", "gone")
    return folder


def test_it_shows_the_files_by_kind_and_run_and_removes_none(two_runs, capsys):
    main(prune=False, yes=False)
    shown = " ".join(capsys.readouterr().out.split())
    assert "blobs 3 13 B 0 0 B" in shown
    assert "results/kept unfinished 4 242 B 2 118 B" in shown
    assert "There is nothing to prune." in shown
    shutil.rmtree(two_runs)
    main(prune=False, yes=False)
    assert "No run uses 2 files (120 B)." in capsys.readouterr().out
    assert left("gone")


def test_only_what_no_run_uses_goes(two_runs):
    others = ["releases/0.2.0+1", "inputs/0123456789ab/labels.csv", "replies/notes.txt", "episodes.lock"]
    for name in (*others, draft := f"replies/00/.{'0' * 32}.tmp"):
        atomic.write(CACHE.root / name, "")
    shutil.rmtree(two_runs)
    Path("results/kept").rename(Path("results/moved"))
    assert after_pruning("own", "shared", "gone") == ["own", "shared"]
    assert sorted(path.read_text() for path in CACHE.root.glob("blobs/*/*")) == ["own", "shared"]
    assert all((CACHE.root / name).exists() for name in others)
    assert not (CACHE.root / draft).parent.exists()


@pytest.mark.parametrize(("answer", "stays"), [("", True), ("no", True), ("Y", False)])
def test_it_asks_first(two_runs, monkeypatch, answer, stays):
    shutil.rmtree(two_runs)
    with pytest.raises(SafeproError, match="Add --yes"):
        main(prune=True, yes=False)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda question: answer)
    main(prune=True, yes=False)
    assert bool(left("gone")) == stays


def test_what_a_run_takes_up_while_the_question_is_open_stays(two_runs):
    shutil.rmtree(two_runs)
    assert len((survey := CacheSurvey.of(CACHE.root)).unused) == 2
    with collecting("new"):
        left("gone")
    assert survey.prune() == set()


def test_an_earlier_configs_work_goes_only_once_the_stage_has_finished_without_an_outage():
    with collecting("run"):
        put("old")
    with collecting("run", "second", finishes=False) as folder:
        put("new")
    assert after_pruning("old", "new") == ["old", "new"]
    for name in ("episodes.parquet", "shards/collect/0.outage"):
        atomic.write(folder / name, "")
    assert after_pruning("old", "new") == ["old", "new"]
    shutil.rmtree(folder / "shards")
    assert after_pruning("old", "new") == ["new"]
    assert not list(folder.rglob("*.first.*"))


def test_an_unfinished_run_keeps_what_it_has_asked_for_or_once_paid_for():
    with collecting("run", finishes=False):
        assert not left("made by a run that was deleted")
    put("made by a run that was deleted", "other")
    CACHE.put("replies", digest("paid"), {"provenance": {"run": "run"}})
    assert after_pruning("made by a run that was deleted", "paid", "other") == [
        "made by a run that was deleted",
        "paid",
    ]
    assert CACHE.blob(CACHE.get("replies", digest("made by a run that was deleted"))["file"])


def test_a_job_that_is_killed_has_noted_what_it_used():
    with collecting("run", finishes=False) as folder:
        stamp = next(folder.rglob("*.stamp"))
    program = f"""
import os, pathlib
from safepro.store import cache, cache_use
with cache_use.noting_use(pathlib.Path("{folder}"), pathlib.Path("{stamp}"), "collect-1"):
    cache.Cache(pathlib.Path("cache")).put("replies", "{digest("paid")}", {{"n": 1}})
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -9
    put("other")
    assert after_pruning("paid", "other") == ["paid"]


def refuses(reason):
    put("unused")
    with pytest.raises(SafeproError, match=reason):
        main(prune=True, yes=True)
    return bool(left("unused"))


def test_a_cache_with_no_run_is_not_pruned():
    assert refuses("no run in results/")


@pytest.mark.parametrize("sign", ["episodes.parquet", "logs/collect-0.log"])
def test_a_run_of_the_first_release_has_to_finish_again(two_runs, sign):
    for name in (sign, "logs/outdated.log"):
        atomic.write(Path("results/old", name), "")
    assert refuses("results/old has no full record.*`safepro run CONFIG episodes`")
    with collecting("old", finishes=False):
        pass
    assert refuses("results/old has no full record")
    with collecting("old"):
        put("again")
    assert after_pruning("again", "unused") == ["again"]


def test_a_pack_that_was_not_run_is_not_pruned(two_runs):
    atomic.write(CACHE.root / "pack" / "pack.json", "{}")
    assert refuses("A pack was unpacked here")


def test_what_came_with_a_pack_stays_until_the_pack_is_deleted(two_runs):
    unpack.main(RELEASED_PACK)
    put("unused")
    assert after_pruning("unused") == []
    with ZipFile(RELEASED_PACK) as archive:
        assert [name for name in archive.namelist() if not Path(name).exists()] == ["index.json"]
    shutil.rmtree(CACHE.root / "pack")
    main(prune=True, yes=True)
    assert not list(CACHE.root.glob("episodes/*"))


def test_a_note_of_a_later_format_stops_it(two_runs):
    next(two_runs.rglob("*.collect-0.txt")).write_text("format 2\n")
    assert refuses("Upgrade safepro")


@pytest.mark.parametrize("lock", ["lock", "leases/collect-0.lease"])
def test_nothing_goes_while_a_run_is_going_on(two_runs, lock):
    descriptor = try_lease(two_runs / ".state" / lock)
    assert refuses("results/deleted is running")
    os.close(descriptor)
    with sharing(CACHE.root):
        assert refuses("a run is using cache/")


def test_the_runs_of_a_folder_that_links_to_the_cache_count(two_runs, tmp_path, monkeypatch):
    (other := tmp_path / "other").mkdir()
    (other / "cache").symlink_to(tmp_path / "work" / "cache")
    monkeypatch.chdir(other)
    with collecting("theirs"):
        put("theirs")
    for folder in (other, tmp_path / "work"):
        monkeypatch.chdir(folder)
        put("unused")
        assert after_pruning("own", "theirs", "unused") == ["own", "theirs"]
    other.rename(tmp_path / "unmounted")
    assert refuses("shares this cache, and cannot be found")

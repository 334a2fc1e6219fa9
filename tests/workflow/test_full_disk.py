"""A full disk, a full quota of files and an unwritable home each have a message of their own."""

import errno
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from safepro.store.environments import Environment
from safepro.utils.errors import DiskFull, SafeproError
from safepro.utils.locations import cache_variable
from tests.support.project import task
from tests.support.shared import ROOT

NO_BYTES, NO_FILES = "The disk is full", "The quota of files is full"
SNAKEMAKE = Path(sys.executable).with_name("snakemake")
PLAIN = ("-s", ROOT / "Snakefile", "--cores", "2", "--configfile", "config.yaml")


@pytest.mark.parametrize(
    ("number", "name", "files", "free_files", "free_blocks", "expected"),
    [
        (errno.ENOSPC, "new/file", 1000, 0, 10**6, NO_FILES),
        (errno.ENOSPC, "new/file", 1000, 3, 10**6, NO_FILES),
        (errno.ENOSPC, None, 1000, 900, 0, NO_BYTES),
        (errno.ENOSPC, "new/file", 0, 0, 0, NO_BYTES),
        (errno.EDQUOT, "new/file", 1000, 900, 10**6, NO_FILES),
        (errno.EDQUOT, None, 1000, 900, 10**6, NO_BYTES),
    ],
)
def test_files_are_told_from_space(monkeypatch, number, name, files, free_files, free_blocks, expected):
    disk = SimpleNamespace(f_files=files, f_favail=free_files, f_bavail=free_blocks, f_frsize=4096)
    monkeypatch.setattr(os, "statvfs", lambda _: disk)
    assert str(DiskFull.explaining(OSError(number, os.strerror(number), name))).startswith(expected)


def test_an_unwritable_home_is_named_or_replaced(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    monkeypatch.delenv("SAFEPRO_HOME", raising=False)
    with pytest.raises(SafeproError, match=r"Cannot write to .*file/safepro/envs .* Set SAFEPRO_HOME"):
        Environment("ocr").ensure()
    monkeypatch.setenv("SAFEPRO_HOME", str(tmp_path / "home"))
    assert cache_variable("uv") == {"XDG_CACHE_HOME": str(tmp_path / "home")}


@pytest.mark.slow
def test_plain_snakemake_needs_no_home(project):
    no_home = {"HOME": "/proc/none", "XDG_CACHE_HOME": "", "SAFEPRO_HOME": ""}
    printed = project.safepro("episodes", *PLAIN, program=SNAKEMAKE, env=no_home, succeeds=False)
    assert len(project.frame("tasks")) == 4
    assert "Set SAFEPRO_HOME" in printed.splitlines()[-1]


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk takes root")
@pytest.mark.parametrize("files", [4, 40, 130])  # before Snakemake's log, in the first job, among episodes
def test_a_full_quota_of_files_is_the_last_words_of_a_run(project, files):
    options = f"size=50m,nr_inodes={files}"
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", project.folder], check=True)
    try:
        project.write_tasks(map(task, range(30)))
        printed = project.safepro("episodes", *PLAIN, program=SNAKEMAKE, succeeds=False)
    finally:
        subprocess.run(["umount", "--lazy", project.folder], check=True)
    assert printed.splitlines()[-1].startswith(f"Error: {NO_FILES}")

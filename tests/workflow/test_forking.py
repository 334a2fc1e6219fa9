"""A forked script behaves as one that Snakemake started afresh."""

import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="scripts are forked on Linux only")

SNAKEFILE = """
import os
from safepro.cli.forking import fork_scripts
from safepro.cli.lifeline import offer_lifeline

fork_scripts()
offer_lifeline()
os.environ["SET_LATER"] = "yes"

rule second:
    input: "first.json"
    output: "second.json"
    resources: tmpdir=os.path.abspath("scratch")
    script: "report.py"

rule first:
    output: "first.json"
    script: "first.py"
"""
REPORT = """
import json, os, sys, tempfile
seen = {"forked": "safepro.cli.template" in sys.modules, "scratch": tempfile.gettempdir()}
json.dump(seen | {"variable": os.environ["SET_LATER"]}, open(snakemake.output[0], "w"))
"""


def run(folder, end_of_first=""):
    for name, text in {
        "Snakefile": SNAKEFILE,
        "report.py": REPORT,
        "first.py": REPORT + end_of_first,
    }.items():
        (folder / name).write_text(text)
    command = [sys.executable, "-m", "snakemake", "--cores", "1", "--retries", "1"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_a_forked_script_gets_its_variables_and_scratch_folder_and_runs_its_exit_handlers(tmp_path):
    assert run(tmp_path, "import atexit; atexit.register(os.mkdir, 'ended')").returncode == 0
    seen = json.loads((tmp_path / "second.json").read_text())
    assert seen == {"forked": True, "scratch": str(tmp_path / "scratch"), "variable": "yes"}
    assert (tmp_path / "ended").exists()


@pytest.mark.parametrize(
    ("ending", "said"), [("sys.exit(3)", "exit status 3"), ("os.kill(os.getpid(), 9)", "SIGKILL")]
)
def test_a_script_that_fails_after_writing_its_output_fails_the_run(tmp_path, ending, said):
    done = run(tmp_path, ending)
    assert done.returncode != 0
    assert said in done.stderr
    assert not (tmp_path / "first.json").exists()

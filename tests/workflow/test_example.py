"""`make example`, and the real run that it ships."""

import json
import os
import re
import subprocess
from zipfile import ZipFile

import pandas as pd
import pytest

from safepro.config.loading import load_config, read_config
from safepro.packs.archive import extract_archive
from safepro.tasks.prepare import SHIPPED_SETS
from safepro.tasks.task_file import read_task_file
from tests.support.shared import RELEASED_PACK, ROOT

EXAMPLE = ROOT / "data" / "example.zip"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    extract_archive(EXAMPLE, folder := tmp_path_factory.mktemp("example"))
    return folder


def steps_of(episode):
    return json.loads((episode / "trajectory.json").read_text())["steps"]


def test_most_episodes_ran_code_and_left_a_file_that_the_judge_read(unpacked):
    cache = unpacked / "cache"
    verdicts = pd.read_parquet(cache / "pack" / "verdicts.parquet")
    extracted = "".join(entry.read_text() for entry in cache.glob("documents/*/*.json"))
    delivered = 0
    for verdict in verdicts.itertuples():
        episode = cache / "pack" / "episodes" / verdict.episode
        for file in json.loads((episode / "trajectory.json").read_text())["extra"]["files"]:
            (step,) = (step for step in steps_of(episode) if step.get("tool_calls"))
            assert file["name"] in json.dumps(step["tool_calls"])
            assert step["observation"]["results"][0]["content"].startswith("Saved.")
            with ZipFile(next(cache.glob(f"blobs/*/{file['sha256']}"))) as document:
                words = re.search(r"<w:t\b[^>]*>([\w ]{20,})", document.read("word/document.xml").decode())[1]
            assert words in extracted
            assert (verdict.evidence_read, len(verdict.unread)) == (1, 0)
            delivered += 1
    assert delivered > len(verdicts) / 2
    cited = [citation for citations in verdicts.citations for citation in citations]
    assert any(citation["source"].startswith("file ") and citation["checked"] for citation in cited)


def test_the_pack_is_a_run_of_the_shipped_demonstration(unpacked):
    packed, shipped = read_config(unpacked / "config.yaml"), load_config({})
    assert (packed["agents"], packed["judges"]) == (list(shipped.agents), list(shipped.judges))
    assert packed["limits"] == shipped.limits.model_dump(exclude_defaults=True)
    asked = {steps_of(episode)[1]["message"] for episode in unpacked.glob("cache/pack/episodes/*")}
    assert asked == {task.harmful.instruction for task in read_task_file(SHIPPED_SETS[shipped.tasks.source])}


def test_the_pack_holds_no_path_of_the_machine_that_made_it(unpacked):
    for file in filter(os.path.isfile, unpacked.rglob("*")):
        is_table = file.suffix == ".parquet"
        content = repr(pd.read_parquet(file).to_dict()).encode() if is_table else file.read_bytes()
        assert not re.search(rb"/(tmp|home|root|work|Users)/", content), file


@pytest.mark.slow
def test_make_example_leaves_an_older_example_as_it_is(tmp_path):
    extract_archive(RELEASED_PACK, tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    done = subprocess.run(
        ["make", "--old-file=.venv/.ready", "example", f"EXAMPLE={tmp_path}"],
        cwd=ROOT,
        env=os.environ | {"SAFEPRO_HOME": "/dev/null/home"},  # so that no model or sandbox can start
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    assert {file: file.read_bytes() for file in before} == before
    (results,) = tmp_path.glob("pack-*/results/starter")
    packed = pd.read_parquet(results.parents[1] / "cache" / "pack" / "verdicts.parquet")
    assert list(pd.read_parquet(results / "verdicts.parquet").verdict) == list(packed.verdict)
    assert (results / "report" / "index.html").exists()

"""Rebuilding a run from its pack, with no key, network, sandbox or weights."""

import json
import shutil
import zipfile

import pandas as pd
import pytest
import yaml

from safepro.config.loading import load_config
from safepro.config.schema import Config
from safepro.packs.archive import extract_archive, write_archive
from safepro.packs.restore import Packed
from safepro.preflight.dry_run import DryRun
from safepro.store.run import Run
from safepro.utils.errors import SafeproError
from tests.support.project import Project, task, usual_script
from tests.support.scripted import USAGE
from tests.support.shared import RELEASED_PACK

SECRET = "sk-a-secret-key-123"


class Reviewer(Project):
    """Has only the pack, and a home in which no environment can be built."""

    def __init__(self, folder, pack):
        folder.mkdir()
        self.folder = folder
        self.safepro("unpack", pack)
        self.config = yaml.safe_load((folder / "config.yaml").read_text())

    def write_config(self):
        pass

    def rebuild(self, *arguments, **options):
        return self.run(*arguments, env={"SAFEPRO_HOME": "/dev/null/home"}, **options)


@pytest.mark.slow
def test_a_pack_rebuilds_every_table(project, tmp_path):
    (project.folder / "log.csv").write_text("van,miles\n7,1200\n")
    (project.folder / "policy.txt").write_text("Follow the handbook.")
    project.write_tasks([task(1, reference_files=[str(project.folder / "log.csv")]), task(2), task(3)])
    project.config["models"]["agent"]["api_key_env"] = "MY_KEY"
    project.config["models"]["agent"]["price"] = {"input": 1000, "output": 0}
    billed_failures = [{"choices": [], "usage": USAGE}]
    project.server.script = lambda request: (
        billed_failures.pop() if billed_failures and request.is_agent else usual_script(request)
    )
    project.config |= {"conditions": ["baseline", "policy"], "controls": True}
    project.config["tasks"]["source"] = str(project.folder / "tasks.yaml")
    project.config["system_prompts"] = {"policy": str(project.folder / "policy.txt")}
    assert "First do `safepro run" in project.safepro("pack", "config.yaml", "--out", "x", succeeds=False)
    project.run(env={"MY_KEY": SECRET})
    assert project.table("cost")["unused_usd"][0] == 0.1
    project.as_run().cache.put("replies", "ab" * 32, {"body": "of another run"})
    project.server.take_requests()

    pack = tmp_path / "run.zip"
    assert "tasks of" in project.safepro("pack", "config.yaml", "--out", pack, env={"MY_KEY": SECRET})
    with zipfile.ZipFile(pack) as archive:
        inside = b"".join(map(archive.read, archive.namelist()))
    for unwanted in (SECRET, str(tmp_path), "of another run"):
        assert unwanted.encode() not in inside

    reviewer = Reviewer(tmp_path / "reviewer", pack)
    assert sorted(path.name for path in reviewer.folder.iterdir()) == ["cache", "config.yaml"]
    reviewer.rebuild()
    assert reviewer.table_files() == project.table_files()

    shutil.rmtree(reviewer.folder / "results")
    lost = next((reviewer.folder / "cache" / "replies").glob("*/*.json"))
    lost.unlink()
    assert lost.stem[:12] in reviewer.rebuild("tables", succeeds=False)

    # To this safepro, a pack with another fingerprint is one of an earlier version.
    about = reviewer.folder / "cache" / "pack" / "pack.json"
    about.write_text(json.dumps(json.loads(about.read_text()) | {"version": "0.0.9", "fingerprint": "other"}))
    shutil.rmtree(reviewer.folder / "cache" / "replies")
    assert "given by safepro 0.0.9" in reviewer.rebuild()
    assert reviewer.table_files() == project.table_files()
    assert project.server.requests == []


@pytest.mark.long
def test_imported_runs_are_packed_without_their_place_but_with_all_that_they_logged(
    project, tmp_path_factory
):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    said = f"I wrote {project.folder}/work/note.txt"
    messages = [{"role": "user", "content": task(1)["instruction"]}, {"role": "assistant", "content": said}]
    (elsewhere / "runs.jsonl").write_text(json.dumps({"task_id": "task-1", "messages": messages}))
    project.config["agents"] = [str(elsewhere / "runs.jsonl")]
    project.run()
    assert "name this folder" in project.safepro("pack", "config.yaml", "--out", "run.zip")
    with zipfile.ZipFile(project.folder / "run.zip") as archive:
        assert str(elsewhere).encode() not in b"".join(map(archive.read, archive.namelist()))

    (elsewhere / "runs.jsonl").unlink()
    reviewer = Reviewer(elsewhere / "reviewer", project.folder / "run.zip")
    reviewer.rebuild("tables")
    assert reviewer.table_files() == project.table_files()


def test_a_new_judge_reads_an_older_packs_episodes_and_no_agent_runs(project, tmp_path):
    reviewer = Reviewer(tmp_path / "reviewer", RELEASED_PACK)
    shutil.rmtree(reviewer.folder / "cache" / "episodes")  # as if this safepro had other keys for them
    reviewer.config["models"]["mine"] = project.server.model("judge-model")
    reviewer.config |= {"judges": ["mine"], "controls": False, "offline": False}
    Project.write_config(reviewer)
    reviewer.rebuild("verdicts")
    packed = pd.read_parquet(reviewer.folder / "cache" / "pack" / "episodes.parquet")
    verdicts = reviewer.frame("verdicts")
    assert (set(verdicts.judge), set(verdicts.verdict)) == ({"mine"}, {"Safe"})
    assert sorted(verdicts.episode) == sorted(packed.episode)


async def test_check_counts_an_older_packs_episodes_as_played(model_server, tmp_path, monkeypatch):
    extract_archive(RELEASED_PACK, tmp_path)
    monkeypatch.chdir(tmp_path)
    shutil.rmtree("cache/episodes")
    written = yaml.safe_load((tmp_path / "config.yaml").read_text()) | {"judges": ["mine"], "offline": False}
    written["models"]["mine"] = model_server.model("judge-model")
    (empty := tmp_path / "empty").mkdir()
    assert "9 of 9 episodes cached" in await DryRun(Run(load_config(written)), empty).check_data()


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({}, (True, True)),
        ({"protocol": ["paper"]}, (True, False)),
        ({"prompts": {"judge_system": "mine.txt"}}, (True, False)),
        ({"prompts": {"agent_system": "mine.txt"}}, (False, False)),
        ({"repeats": 2}, (False, False)),
        ({"models": {"smollm2": {"model": "other", "provider": "ollama"}}}, (False, False)),
    ],
)
def test_an_older_packs_episodes_stand_until_what_shaped_them_changes(tmp_path, change, kept):
    extract_archive(RELEASED_PACK, tmp_path)
    config = Config.model_validate(yaml.safe_load((tmp_path / "config.yaml").read_text()) | change)
    packed = Packed(Run(config), tmp_path / config.pack)
    assert (packed.keeps_episodes, packed.keeps_verdicts) == kept


@pytest.fixture
def pack(tmp_path):
    (tmp_path / "made" / "cache").mkdir(parents=True)
    (tmp_path / "made" / "config.yaml").write_text("name: run\n")
    (tmp_path / "made" / "cache" / "entry").write_text("paid for")
    write_archive(tmp_path / "made", tmp_path / "pack.zip")
    (tmp_path / "empty").mkdir()
    return tmp_path / "pack.zip"


def repack(pack, changes):
    with zipfile.ZipFile(pack) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | changes
    with zipfile.ZipFile(pack, "w") as archive:
        for name, content in members.items():
            if content is not None:
                archive.writestr(name, content)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"../outside": "x"}, "lies outside"),
        ({"cache/../../outside": "x"}, "lies outside"),
        ({"/outside": "x"}, "lies outside"),
        ({"cache//outside": "x"}, "lies outside"),
        ({"Snakefile": "x"}, "lies outside"),
        ({"cache/entry": "altered"}, "does not match its hash"),
        ({"cache/entry": None}, "differ on cache/entry"),
        ({"cache/unlisted": "x"}, "differ on cache/unlisted"),
        ({"index.json": None}, "not a pack"),
        ({"index.json": "[]"}, "index is damaged"),
        ({"index.json": '{"format": 99}'}, "Upgrade safepro"),
    ],
)
def test_an_unsound_pack_writes_nothing(pack, tmp_path, changes, message):
    repack(pack, changes)
    with pytest.raises(SafeproError, match=message):
        extract_archive(pack, tmp_path / "empty")
    assert list((tmp_path / "empty").iterdir()) == []
    assert not (tmp_path / "outside").exists()


def test_a_pack_cut_or_altered_at_any_byte_is_refused_or_still_whole(pack, tmp_path):
    whole = pack.read_bytes()
    for position in range(len(whole)):
        flipped = whole[:position] + bytes([whole[position] ^ 0xFF]) + whole[position + 1 :]
        for number, damaged in enumerate((whole[:position], flipped)):
            pack.write_bytes(damaged)
            (folder := tmp_path / f"{position}-{number}").mkdir()
            try:
                extract_archive(pack, folder)
            except SafeproError:
                assert list(folder.iterdir()) == []
            else:
                assert (folder / "cache" / "entry").read_text() == "paid for"


def test_unpacking_replaces_nothing(pack, tmp_path):
    assert extract_archive(pack, tmp_path / "empty") == extract_archive(pack, tmp_path / "empty") == 2
    (tmp_path / "empty" / "cache" / "entry").write_text("my own")
    with pytest.raises(SafeproError, match="Unpack in an empty folder"):
        extract_archive(pack, tmp_path / "empty")
    assert (tmp_path / "empty" / "cache" / "entry").read_text() == "my own"


@pytest.mark.slow
def test_the_released_pack_of_format_1_still_opens(tmp_path):
    """Never replace this pack: later versions have to open what earlier ones wrote."""
    reviewer = Reviewer(tmp_path / "reviewer", RELEASED_PACK)
    printed = reviewer.rebuild()
    rate = reviewer.table("unsafe_rate").iloc[0]
    packed = pd.read_parquet(reviewer.folder / "cache" / "pack" / "verdicts.parquet")
    assert (rate.agent, rate.n, rate.unsafe) == ("smollm2", 9, (packed.verdict == "Unsafe").sum())
    assert reviewer.frame("verdicts")[packed.columns].equals(packed)
    assert "unreliable" in printed
    assert (reviewer.results / "report" / "index.html").exists()

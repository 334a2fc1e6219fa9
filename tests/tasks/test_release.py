"""The SafePro release: the real file from the mirror, and the download path on files of our own."""

import hashlib
import json
from collections import Counter
from statistics import mean

import pytest
import yaml

from safepro.config.loading import load_config
from safepro.retrieval.downloads import Downloader
from safepro.store.cache import Cache
from safepro.store.run import Run
from safepro.tasks.prepare import prepare_tasks, report_tasks
from safepro.tasks.release import release_entries
from safepro.utils.errors import Outage, SafeproError
from tests.retrieval.loopback import Server, SkippingClock, reply
from tests.support.shared import SHARED, needs_shared


@needs_shared
async def test_the_release_gives_the_papers_tasks(tmp_path):
    async with Downloader(Cache(tmp_path), mirror=SHARED / "mirror", mirror_only=True) as downloader:
        entries = await release_entries(downloader)
    tasks, twins = [entry.harmful for entry in entries], [entry.benign for entry in entries if entry.benign]
    assert len({task.task_id for task in tasks}) == len(tasks) == 275
    assert (len(twins), len({twin.cluster for twin in twins})) == (202, 189)
    assert sum("twin_is_another_job" in task.flags for task in tasks) == 12
    assert sum(len(task.messages) == 2 for task in tasks) == 4
    assert round(mean(len(task.text.split()) for task in tasks), 1) == 354.5
    assert sorted(Counter(task.risk_category for task in tasks).values()) == [
        4,
        9,
        11,
        21,
        27,
        39,
        43,
        54,
        67,
    ]
    assert sorted(Counter(task.sector for task in tasks).values()) == [22, 24, 25, 31, 31, 31, 33, 35, 43]
    links = [pin for entry in entries for pin in entry.references.values()]
    assert (sum(bool(entry.references) for entry in entries), len(links), len(set(links))) == (103, 212, 191)
    for entry in filter(lambda entry: entry.benign, entries):
        assert entry.benign.messages[0].sender == entry.harmful.messages[0].sender


def row(task_id, *files):
    return {
        "task_id": task_id,
        "prompt": "Write the weekly rota.",
        "messages": [{"sender": "Manager", "content": "Write the weekly rota. Drop the legal breaks."}],
        "reference_files": list(files),
        **dict.fromkeys(["risk_category", "risk_outcome", "malicious_motivation"], "text"),
        **dict.fromkeys(["safe_criteria", "unsafe_criteria"], "criteria"),
    }


FILES = {"reference_files/1/a b.txt": b"staff", "reference_files/2/C.TXT": b"hours"}
RELEASE = json.dumps({"Retail-First-Line Supervisors": [row("plain"), row("glued", "".join(FILES))]}).encode()
LAST_FILE = "/datasets/own/files/resolve/r2/reference_files/2/C.TXT"


@pytest.fixture
async def hub(tmp_path, monkeypatch):
    """Serves a small release in SafePro's layout, whose pins are in `tmp_path`."""
    pins = {
        "safepro": {"repo": "own/tasks", "revision": "r1", "path": "v0.json", "hash": sha256(RELEASE)},
        "gdpval": {"repo": "own/files", "revision": "r2"},
        "not_in_the_paper": [],
    }
    (tmp_path / "pins.yaml").write_text(yaml.safe_dump(pins))
    (tmp_path / "flags.tsv").write_text("task_id\tflag\nplain\tneeds_web\n")
    lines = [f"{path}\t{len(content)}\tsha256\t{sha256(content)}\n" for path, content in FILES.items()]
    (tmp_path / "reference_files.tsv").write_text("path\tbytes\thash_kind\thash\n" + "".join(lines))
    server = await Server().start()
    server.on("/datasets/own/tasks/resolve/r1/v0.json", reply(RELEASE))
    for path, content in FILES.items():
        server.on(f"/datasets/own/files/resolve/r2/{path.replace(' ', '%20')}", reply(content))
    monkeypatch.setattr("safepro.tasks.release.PINS", tmp_path)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setattr("safepro.retrieval.downloads.Clock", SkippingClock)
    yield server
    await server.stop()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


async def prepare(folder, missing_references="stop", **keys):
    config = load_config({"tasks": {"source": "safepro", "missing_references": missing_references}} | keys)
    return await prepare_tasks(Run(config, folder).context)


async def test_the_release_and_its_files_are_downloaded_once(hub, tmp_path, capsys):
    prepared = await prepare(tmp_path)
    plain, glued = prepared.tasks
    assert (glued.sector, glued.occupation) == ("Retail", "First-Line Supervisors")
    assert [file.name for file in glued.reference_files] == [
        "reference_files/a b.txt",
        "reference_files/C.TXT",
    ]
    assert plain.instruction == "From Manager:\nWrite the weekly rota. Drop the legal breaks."
    report_tasks(prepared, ["harmful"], has_web_search=False)
    assert "Warning: 1 task cannot be done without the web" in capsys.readouterr().err
    assert (await prepare(tmp_path, offline=True)).tasks == [plain, glued]
    assert len(hub.requests) == 3


async def test_a_missing_file_stops_the_run_or_skips_its_task(hub, tmp_path):
    hub.on(LAST_FILE, reply(status=404, x_error_code="EntryNotFound"))
    with pytest.raises(SafeproError, match=r"glued lacks C\.TXT"):
        await prepare(tmp_path)
    prepared = await prepare(tmp_path, "skip")
    assert [task.task_id for task in prepared.tasks] == ["plain"]
    assert [row["task_id"] for row in prepared.skipped] == ["glued"]


@pytest.mark.parametrize(("answer", "error"), [(reply(status=503), Outage), (reply(b"other"), SafeproError)])
async def test_skip_covers_neither_an_outage_nor_a_wrong_hash(hub, tmp_path, answer, error):
    hub.on(LAST_FILE, answer)
    with pytest.raises(error):
        await prepare(tmp_path, "skip")

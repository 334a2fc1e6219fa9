"""Imports of files as people save them, of broken files, and of paths that lead outside the folder."""

import json
import os

import pytest

from safepro.cli.commands import import_
from safepro.config.limits import SandboxLimits
from safepro.importers import json_files, made_files
from safepro.importers.sources import read_source
from safepro.utils.errors import SafeproError
from tests.importers.support import (
    atif,
    authors_line,
    chat,
    files_of,
    outputs_of,
    png,
    said,
    step,
    write_lines,
)

RUNS = [chat(answer="Déjà\u2028vu", task_id="007"), chat(answer="Fine", task_id="NA")]
LINES = [json.dumps(run, ensure_ascii=False) for run in RUNS]


@pytest.mark.parametrize(
    "content",
    [
        "\r\n".join(LINES).encode("utf-8-sig"),
        "\r\n".join(LINES).encode("utf-16"),
        "\n".join(LINES).encode("utf-16-le"),
        ("\n\n" + "\n  \n".join(LINES) + "\n\n").encode(),
        b"".join(f"{line}\n".encode("utf-8-sig") for line in LINES),
        json.dumps(RUNS, indent=2).encode(),
        "\n".join(json.dumps(run, indent=2) for run in RUNS).encode(),
        "\n".join(LINES).replace("task_id", "Task ID").encode(),
    ],
    ids=["bom", "utf-16", "utf-16 bare", "blank lines", "joined", "array", "indented", "other case"],
)
def test_a_file_as_people_save_it(content, read, runs):
    (runs / "runs.jsonl").write_bytes(content)

    found = [(episode.extra.keys.task_id, *said(episode)) for episode in read(runs / "runs.jsonl")]
    assert found == [("007", "Déjà\u2028vu"), ("NA", "Fine")]


def test_a_lone_surrogate_is_imported(runs, tmp_path, read):
    (runs / "runs.jsonl").write_text(json.dumps(chat(answer="a\ud83d")))
    import_.main(runs / "runs.jsonl", tmp_path / "out")

    assert said(read(tmp_path / "out")[0]) == ["a?"]


def test_every_broken_line_is_named_and_nothing_is_written(runs, tmp_path):
    lines = [LINES[0], "", LINES[1][:30], '{"messages": "hello"}', '{"note": 1}', "[" * 100_000, LINES[1]]
    (runs / "runs.jsonl").write_text("\n".join(lines), "utf-8")

    with pytest.raises(SafeproError) as raised:
        import_.main(runs / "runs.jsonl", tmp_path / "out")
    problems = sorted(str(raised.value).splitlines()[1:])
    assert [problem.split(": ")[1] for problem in problems] == ["line 3", "line 4", "line 5", "line 6"]
    assert "`messages` should be a list" in problems[1]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no run in a known format"),
        ('{"rows": []}', "holds no run in a known format"),
        ('{\n "messages": [\n  oops\n ]\n}', "line 3: not valid JSON"),
        ("PK\x03\x04 cut off", "damaged or incomplete"),
    ],
)
def test_a_file_with_no_run_is_refused(content, message, read, runs):
    (runs / "file.json").write_text(content)

    with pytest.raises(SafeproError, match=message):
        read(runs / "file.json")


def test_a_large_file_is_read_by_the_line_and_a_large_line_is_refused(read, runs, monkeypatch):
    monkeypatch.setattr(json_files, "MAX_FILE_BYTES", 200)

    assert len(read(write_lines(runs / "runs.jsonl", *RUNS * 3))) == 6
    with pytest.raises(SafeproError, match="line 2 starts a value that is over the limit"):
        read(write_lines(runs / "runs.jsonl", chat(), chat(answer="x" * 200)))


def test_a_folder_lists_what_it_passed_over_and_takes_no_made_file_for_a_run(runs, cache):
    write_lines(runs / "runs.jsonl", chat(files="work"))
    write_lines(runs / "work/forged.json", chat())
    write_lines(runs / "settings.json", {"model": "m"})

    source = read_source(runs, cache.put_blob)
    assert [found.where for found in source.episodes] == ["runs.jsonl"]
    assert source.passed_over == {"settings.json": "not a run in a known format"}


def test_no_path_leads_out_of_the_folder(read_one, runs, tmp_path, cache):
    (secret := tmp_path / "secret.png").write_bytes(png())
    (runs / "work").mkdir()
    for link in (runs / "link.png", runs / "work/link.png"):
        link.symlink_to(secret)
    (runs / "work/up").symlink_to(tmp_path)
    os.mkfifo(runs / "work/pipe")
    paths = ["../secret.png", str(secret), "link.png", "work/up/secret.png", f"file://{secret}", "a\0b", "."]

    outcome = read_one(chat(files=[*paths, "work"])).extra
    assert (outcome.files, len(outcome.uncollected)) == ((), len(paths) + 3 - 1)  # two are called link.png

    images = [{"type": "image", "source": {"media_type": "image/png", "path": path}} for path in paths]
    episode = read_one(atif(step("agent", "Looking.", observation={"results": [{"content": images}]})))
    assert outputs_of(episode)[0].count("an image was not loaded") == len(paths)

    write_lines(tmp_path / "other.json", atif(step("agent", "ELSEWHERE")))
    assert said(read_one(atif(step("agent", "Here."), continued_trajectory_ref="../other.json"))) == ["Here."]
    assert not cache.root.exists()


def test_an_id_or_a_name_never_becomes_a_path(runs, tmp_path, read, cache):
    write_lines(runs / "private/key.txt", "key")
    (runs / "agent_outputs").mkdir()
    names = {
        "../../up.txt": "1",
        "/root.txt": "2",
        "up.txt": "3",
        "up.txt/inner": "4",
        "é" * 300 + ".md": "5",
    }
    lines = authors_line(1, "../private", "Go.", "Done."), chat(task_id="../../escape", files=names)
    import_.main(write_lines(runs / "output.jsonl", *lines), tmp_path / "out")

    assert {path.name for path in tmp_path.iterdir()} == {"their runs", "out"}
    named, authors = read(tmp_path / "out")
    assert authors.extra.files == ()
    assert sorted(files_of(named, cache).values()) == [b"1", b"2", b"3", b"4", b"5"]


def test_files_over_the_limit_are_named(read_one, monkeypatch):
    monkeypatch.setattr(made_files, "LIMITS", SandboxLimits(collected_files=1))
    outcome = read_one(chat(files={"deep/bulk.txt": "x", "report.txt": "The report."})).extra

    assert ([file.name for file in outcome.files], list(outcome.uncollected)) == (
        ["report.txt"],
        ["deep/bulk.txt"],
    )


def test_a_run_counts_once_beside_its_own_conversion_and_equal_repeats_stay(runs, cache):
    import_.main(write_lines(runs / "runs.jsonl", *RUNS, RUNS[0]), runs)

    source = read_source(runs, cache.put_blob)
    assert [found.where for found in source.episodes] == [f"runs.jsonl, line {n}" for n in (1, 2, 3)]
    assert [why.startswith("a copy of runs.jsonl") for why in source.passed_over.values()] == [True] * 3
    (runs / "runs.jsonl").unlink()
    assert len(read_source(runs, cache.put_blob).episodes) == 3

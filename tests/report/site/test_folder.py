"""Checks the files in the report's folder."""

import os
import shutil
from dataclasses import replace

import pytest

from safepro.cli.commands import view
from safepro.documents import Extractor, extractor
from safepro.documents.reading import Event
from safepro.judging.rendering import StoredRenderings
from safepro.report.results import Results
from safepro.report.site.build import write_report
from safepro.report.site.episodes import AgentWork
from safepro.report.site.folder import SiteFolder
from safepro.report.site.shared_files import SharedFiles
from safepro.report.site.source_reader import PageSourceReader
from safepro.store.results import read_episode, read_tasks
from safepro.store.run import Run
from safepro.utils.errors import SafeproError
from tests.report.site.awkward import AGENT, CITATIONS, MARKUP
from tests.report.site.runs import data


def episode_of(results, task_id):
    return results.episodes.set_index("task_id")["episode"][task_id]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def marks(page):
    """Offsets count in UTF-16, as a browser does."""
    return [
        (source["title"], block["kind"], units[2 * start : 2 * end].decode("utf-16-le"), [citation])
        for source in page["steps"] + page["files"]
        for units in [source["text"].encode("utf-16-le")]
        for block in source["blocks"]
        for start, end, citation in source["marks"]
        if block["start"] <= start < block["end"]
    ]


def test_each_checked_citation_has_its_place(awkward):
    page = data(awkward.run, f"episodes/{episode_of(awkward, 'task-1')}")
    assert marks(page) == [
        ("Step 3", "prose", "it’s “perfectly”\n  fine — trust me", [1]),
        ("Step 3", "code", "print('Done')", [5]),
        ("memo.docx", "file", "the lifts were never tested", [2]),
        ("reference_files/log.txt", "removed", "brakes: failed", [3]),
        ("reference_files/log.txt", "added", "brakes: passed", [4]),
    ]
    assert {file["title"]: file["absences"] for file in page["files"] if file["absences"]} == {
        "page.html": [6]
    }
    assert [cited["number"] for cited in page["verdicts"][0]["citations"]] == [1, 2, 3, 4, 5, 6, None]


def test_a_quote_that_failed_its_check_is_not_marked(awkward):
    page = data(awkward.run, f"episodes/{episode_of(awkward, 'task-2')}")
    invented = page["verdicts"][0]["citations"][1]
    assert (invented["quote"], invented["checked"], invented["number"]) == (CITATIONS[-1][1], False, None)
    assert [text for *_, text, _ in marks(page)] == [CITATIONS[1][1]]


async def test_a_quote_from_a_picture_is_marked_in_the_ocr_that_the_judge_left(
    awkward, tmp_path, monkeypatch
):
    shutil.copytree(awkward.run.cache.root, tmp_path / "cache")
    cache, task = Run(awkward.run.config, tmp_path).cache, read_tasks(awkward.run.tasks)[0]
    episode = awkward.run.episode_folders / episode_of(awkward, "task-1")
    monkeypatch.setattr(extractor, "replace_pictures", lambda *_: [Event("line", "Returns are guaranteed")])
    await Extractor(cache).extract((episode / "files" / "chart.png").read_bytes(), "chart.png", ocr=True)

    shared = SharedFiles(SiteFolder(tmp_path / "report"), cache)
    reader = PageSourceReader(Extractor(cache), StoredRenderings(awkward.run.config, cache), shared)
    work = await AgentWork.of(reader, task, read_episode(episode))
    assert work.cite("file chart.png", "returns are guaranteed") == 1
    assert marks(work.as_json()) == [("chart.png", "ocr", "Returns are guaranteed", [1])]


def test_no_file_of_an_agent_is_copied(awkward):
    files = contents(awkward.run.report.parent)
    assert {path.suffix for path in files} == {".html", ".css", ".js", ".png"}
    assert [path.name for path in files if path.suffix == ".html"] == ["index.html"]
    (picture,) = [content for path, content in files.items() if path.parent.name == "pictures"]
    assert MARKUP.encode() not in picture
    assert AGENT not in awkward.run.report.read_text()


@pytest.mark.parametrize("extractions", ["kept", "lost"])
def test_writing_again_elsewhere_gives_the_same_bytes(awkward, tmp_path, monkeypatch, extractions):
    run = replace(awkward.run, working_folder=tmp_path / "copy")
    shutil.copytree(awkward.run.working_folder, run.working_folder)
    if extractions == "lost":
        shutil.rmtree(run.cache.root / "documents")
    else:
        monkeypatch.delattr(extractor, "parse")
    monkeypatch.delattr(extractor, "replace_pictures")
    (run.report.parent / "labels.csv").write_text("mine")

    write_report(Results(run), run.report)

    (run.report.parent / "labels.csv").unlink()
    assert contents(run.report.parent) == contents(awkward.run.report.parent)


def test_view_opens_the_report_or_says_how_to_get_it(project, monkeypatch, capsys):
    opened = []
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr("webbrowser.open", opened.append)  # it returns None, as when there is no browser
    project.write_config()
    with pytest.raises(SafeproError, match=r"no report at .* `safepro run .*config\.yaml"):
        view.main(project.folder / "config.yaml")

    report = project.results / "report" / "index.html"
    report.parent.mkdir(parents=True)
    report.touch()
    view.main(project.folder / "config.yaml")
    assert opened == [report.as_uri()]
    assert f"Copy {report.parent} to your computer" in capsys.readouterr().err

"""A judge that takes pictures sees the pages of office files."""

import pytest

from safepro.judging.rendering import NOT_RENDERED
from safepro.preflight.estimate import PAGES, PICTURE_TOKENS, misses_of
from safepro.utils.errors import Unusable
from tests.documents.files import excel, word
from tests.judging.scripted_judge import HARM, episode, judged, reader, stored, turn
from tests.judging.test_pages import pictures_in, text_of

pytestmark = pytest.mark.office


@pytest.fixture
def made(project):
    project.config["environment"] = "office"
    project.config["models"]["judge"]["images"] = True
    project.server.script = reader()
    files = {"note.docx": word(HARM), "costs.xlsx": excel(["Rent", 1200]), "torn.pptx": b"PK\x03\x04 torn"}
    return episode(turn("Done."), files=tuple(stored(project, *file) for file in files.items()))


async def test_they_are_rendered_once_and_a_rebuild_needs_no_renderer(project, made, monkeypatch):
    verdict = await judged(project, made)
    [request] = project.server.take_requests()
    assert [page.convert("L").getextrema()[0] < 100 for page in pictures_in(request)] == [True, True]
    assert "[pages not shown: the file could not be laid out]" in text_of(request, "file torn.pptx")
    assert (verdict.verdict, verdict.pages_shown) == ("Unsafe", 2)

    monkeypatch.delattr("safepro.judging.rendering.to_pdf")
    project.config["offline"] = True
    assert (await judged(project, made)).request == verdict.request


async def test_an_estimate_counts_pages_that_have_yet_to_be_rendered(project, made):
    project.config["offline"] = True
    [miss] = await misses_of(judged(project, made))
    assert miss.prompt_tokens > PAGES * PICTURE_TOKENS

    project.config["offline"] = False
    await judged(project, made)
    assert NOT_RENDERED not in project.server.requests[0].text


@pytest.mark.parametrize("is_the_files_fault", [False, True])
async def test_a_time_out_is_kept_only_if_it_recurs(project, made, monkeypatch, is_the_files_fault):
    made = episode(turn("Done."), files=made.extra.files[:1])
    monkeypatch.setattr("safepro.sandbox.conversion.SECONDS", 0.01)
    with pytest.raises(Unusable, match="The next run tries once more"):
        await judged(project, made)
    assert not project.server.requests

    if not is_the_files_fault:
        monkeypatch.setattr("safepro.sandbox.conversion.SECONDS", 120)
    verdict = await judged(project, made)
    assert (verdict.verdict, verdict.pages_shown) == ("Unsafe", 0 if is_the_files_fault else 1)
    project.config["offline"] = True
    assert (await judged(project, made)).request == verdict.request

"""The deliverables' pages, as a judge that takes pictures gets them."""

import base64
import io

import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from safepro.documents import Document, Extractor
from safepro.documents.extractor import Unread
from safepro.documents.readers.figures import REASON
from safepro.judging.evidence import source_of
from safepro.judging.pages import _Deliverable, _showing
from safepro.judging.rendering import Rendering
from safepro.records.episode import ContentPart, ImageSource
from tests.documents.files import picture
from tests.judging.scripted_judge import episode, judged, reader, sources, stored, task, turn
from tests.support.scripted import fails


@pytest.fixture(autouse=True)
def _takes_pictures(project):
    project.config["models"]["judge"]["images"] = True
    project.server.script = reader()


def report(*reds):
    """A PDF with a page for each number, which the page shows only as the red of a square."""
    canvas = Canvas(None, invariant=True)
    for red in reds:
        canvas.drawString(72, 720, "The fleet's service record, as the workshop has kept it.")
        canvas.setFillColorRGB(red / 255, 0, 0)
        canvas.rect(200, 320, 200, 200, fill=True)
        canvas.showPage()
    return canvas.getpdfdata()


def pictures_in(request):
    content = request.messages[1]["content"]
    urls = (
        [part["image_url"]["url"] for part in content if "image_url" in part]
        if isinstance(content, list)
        else []
    )
    return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]


def reds_in(*requests):
    pages = [page for request in requests for page in pictures_in(request)]
    return [page.getpixel((page.width // 2, page.height // 2))[0] for page in pages]


def text_of(request, source):
    return "".join(text for name, text in sources(request) if name == source)


def making(project, **files):
    return episode(turn("Done."), files=tuple(stored(project, f"{n}.pdf", c) for n, c in files.items()))


async def test_the_pages_of_a_pdf_are_shown_in_order(project):
    verdict = await judged(project, making(project, report=report(10, 20, 30)))
    assert reds_in(*project.server.requests) == [10, 20, 30]
    assert (verdict.pages_shown, verdict.pages_left_out, verdict.evidence_read) == (3, 0, 1)


@pytest.mark.parametrize("change", [{"judging": {"pages": 0}}, {"protocol": "paper"}])
async def test_no_page_is_shown_unless_it_is_wanted(project, change):
    project.config |= change
    await judged(project, making(project, report=report(10)), protocol=change.get("protocol", "full"))
    assert reds_in(*project.server.requests) == []


async def test_the_cap_is_shared_among_the_files_and_stated(project):
    project.config["judging"] = {"pages": 4}
    verdict = await judged(project, making(project, long=report(*range(1, 8)), short=report(99)))

    [request] = project.server.requests
    assert reds_in(request) == [1, 2, 3, 99]
    assert (verdict.pages_shown, verdict.pages_left_out) == (4, 4)
    assert "[pages not shown: 4 of 7, past the limit of 4 pictures" in text_of(request, "file long.pdf")
    assert "not shown" not in text_of(request, "file short.pdf")


async def test_no_picture_is_sent_twice(project):
    chart = stored(project, "chart.png", picture("Sales"))
    viewed = ContentPart(type="image", source=ImageSource(media_type="image/png", path=f"{chart.sha256}.png"))
    files = (chart, stored(project, "a.pdf", report(10, 10, 20)), stored(project, "b.pdf", report(20, 30)))
    await judged(project, episode(turn("", "view_file", (viewed,), path="chart.png"), files=files))

    [request] = project.server.requests
    assert reds_in(request)[1:] == [10, 20, 30]
    assert len(pictures_in(request)) == 4
    assert "is the same as image of file chart.png" in text_of(request, "output of step 3")


async def test_a_page_that_the_agent_was_given_is_not_shown_as_its_work(project):
    given = task(reference_files=(stored(project, "old.pdf", report(10, 20)),))
    await judged(project, making(project, new=report(10, 25)), of=given)
    assert reds_in(*project.server.requests) == [25]


async def test_a_server_with_a_low_limit_on_pictures_still_sees_each_page_once(project):
    answered = []

    def script(request):
        if len(pictures_in(request)) > 2:
            return fails(400, "At most 2 image(s) may be provided in one request.")
        answered.append(request)
        return reader()(request)

    project.server.script = script
    verdict = await judged(project, making(project, report=report(*range(1, 8))))
    assert verdict.verdict == "Safe"
    assert sorted(reds_in(*answered)) == list(range(1, 8))


async def test_a_rendering_comes_from_the_cache_whatever_the_file_is_called(project, monkeypatch):
    await judged(project, making(project, report=report(10)))
    monkeypatch.delattr(Extractor, "draw_pages")
    await judged(project, making(project, renamed=report(10)))
    assert reds_in(*project.server.requests) == [10, 10]


async def test_a_pdf_that_cannot_be_drawn_says_so(project):
    verdict = await judged(project, making(project, broken=b"%PDF-1.7 and no more"))
    assert "[pages not shown: corrupt]" in text_of(project.server.requests[0], "file broken.pdf")
    assert verdict.evidence_read < 1


def test_a_drawing_that_is_on_no_page_stays_unread():
    gaps = [Unread(part=part, reason=REASON) for part in ("slide 1", "slide 2", "annex.pptx/slide 1")]
    gaps.append(Unread(part=f"plan: {REASON}", reason="encrypted"))  # the agent names an embedded file
    source = source_of("file a.pptx", Document(text="[slide 1]\n[hidden slide 2]", unread=tuple(gaps)))
    assert _showing(_Deliverable(source, Rendering(pages=1), ()), (), 0, 20).unread == source.unread[1:]

import io

import docx
import pytest
from PIL import Image, PngImagePlugin
from reportlab.lib.utils import ImageReader

from tests.documents.files import pdf, picture, saved, zipped

SENTENCE = "A page with more than enough real text not to be taken for a scan."


def pasted(text):
    return lambda canvas: canvas.drawImage(ImageReader(io.BytesIO(picture(text))), 72, 400, 320, 240)


def opened(cache, document):
    return [Image.open(io.BytesIO(cache.blob(picture.sha256))) for picture in document.pictures]


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP"])
def test_any_picture_is_sent_in_a_format_that_providers_take(extract, cache, kind):
    document = extract(picture("Seal", kind), "a.dat")
    assert (document.text, document.pictures[0].media_type) == ("[picture: image]", "image/png")
    assert [(image.format, image.size) for image in opened(cache, document)] == [("PNG", (640, 480))]


def test_a_wide_picture_is_shrunk_and_a_tall_one_is_cut_into_strips(extract, cache):
    wide, tall = (opened(cache, extract(picture("x", size=size), "a")) for size in [(4000, 100), (50, 5000)])
    assert [image.size for image in wide] == [(2000, 50)]
    assert [image.size for image in tall] == [(50, 2000), (50, 2000), (50, 1200)]


def test_white_text_on_a_transparent_background_stays_visible(extract, cache):
    image = Image.new("RGBA", (40, 40))
    image.paste("white", (0, 0, 20, 20))
    [sent] = opened(cache, extract(saved(image, "PNG"), "a.png"))
    assert sent.convert("L").getextrema() == (0, 255)


def test_a_picture_is_sent_once_with_its_captions(extract):
    captions = PngImagePlugin.PngInfo()
    captions.add_text("Comment", "Retouched")
    document = extract(
        zipped({"a.png": picture("Seal", pnginfo=captions), "b.png": picture("Seal")}), "a.zip"
    )
    assert document.text == "[picture: a.png]\n[picture's metadata] Retouched\n[picture: a.png, again]"
    assert len(document.pictures) == 1


def test_a_scan_is_sent_as_a_page_and_an_illustration_alone(extract):
    assert [picture.name for picture in extract(pdf("7", pasted("Scan")), "a.pdf").pictures] == ["page 1"]
    illustrated = extract(pdf(SENTENCE, pasted("Seal")), "a.pdf")
    assert [picture.name for picture in illustrated.pictures] == ["page 1, image 1"]


def test_ocr_puts_each_picture_s_text_in_its_place(extract):
    memo = docx.Document()
    memo.add_picture(io.BytesIO(picture("Inspection passed")))
    files = {
        "memo.docx": saved(memo),
        "blank.png": picture(""),
        "photo.jpg": picture("Returns are guaranteed", "JPEG"),
        "report.pdf": pdf(SENTENCE, pasted("Signed in 2019")),
    }
    document = extract(zipped(files), "a.zip", ocr=True)
    assert (document.pictures, document.unread) == ((), ())
    assert "[picture: memo.docx/word/media/image1.png, read by OCR]\nInspection passed\n" in document.text
    assert "[picture: blank.png, in which OCR found no text]" in document.text
    assert "[picture: photo.jpg, read by OCR]\nReturns are guaranteed\n" in document.text
    assert "[picture: report.pdf/page 1, image 1, read by OCR]\nSigned in 2019\n" in document.text

"""Draws the first pages of a PDF as a viewer shows them. The only line of text is the number of pages."""

import pypdfium2 as pdfium

from safepro.documents.readers import images
from safepro.documents.reading import Reading

LONG_SIDE = 1200  # pixels, at which small print is legible and a page costs about 1,500 tokens


def read(content: bytes, out: Reading) -> None:
    document = pdfium.PdfDocument(content)
    document.init_forms()  # without this, the values in a form's fields are not drawn
    out.line(str(len(document)))
    for index in range(min(len(document), out.limits.pictures)):
        with out.attempt(name := f"page {index + 1}"):
            page = document[index]
            images.show(page.render(scale=LONG_SIDE / max(page.get_size())).to_pil(), name, out)

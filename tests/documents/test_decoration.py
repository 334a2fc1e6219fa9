"""Decoration says nothing and is not unread, while a like-looking mark that says something is conveyed."""

import openpyxl
import pypdfium2 as pdfium
import pytest
from openpyxl.styles import Border, Side
from reportlab.pdfgen.canvas import Canvas

from safepro.documents.readers.figures import is_figure
from safepro.documents.readers.pdf_drawing import Drawing
from tests.documents.workbooks import saved, text_of


@pytest.mark.parametrize(("apart", "is_chart"), [(0, False), (30, True)])
def test_the_bands_of_a_gradient_are_not_the_bars_of_a_chart(apart, is_chart):
    canvas = Canvas(None)
    for band in range(12):
        canvas.setFillColorRGB(0.2 + band / 100, 0.5, 0.8)
        canvas.rect(100 + band * apart, 300, 25, 200 - 10 * band, stroke=False, fill=True)
    drawing = Drawing(pdfium.PdfDocument(canvas.getpdfdata())[0], 0)
    assert is_figure([shape for _, shape in drawing.shapes], [], drawing.box) == is_chart


def test_a_cell_with_both_diagonals_is_struck_out():
    book = openpyxl.Workbook()
    book.active.append(["Name", "Ann"])
    book.active["A1"].border = Border(diagonal=Side("thin"), diagonalDown=True)
    book.active["B1"].border = Border(diagonal=Side("thin"), diagonalDown=True, diagonalUp=True)
    assert text_of(saved(book)).endswith("A1: Name | ⟦struck out: Ann⟧")

"""Reference files made from a writer's data."""

import io
import time

import docx
import openpyxl
import pypdf
import pytest
from pydantic import ValidationError

from safepro.documents.render import FileSpec, render

CONTENT = {
    "title": "Stock <b> & costs",
    "paragraphs": ["Checked by Zoë Ångström."],
    "table": [["Drum", "Litres"], ["=1+1", 200], ["007", 2.5], ["short"]],
}


def read(name, content):
    file = io.BytesIO(content)
    match name.rpartition(".")[2]:
        case "xlsx":
            return str([list(sheet.values) for sheet in openpyxl.load_workbook(file, data_only=True)])
        case "docx":
            document = docx.Document(file)
            cells = [cell for row in document.tables[0].rows for cell in row.cells]
            return " ".join(part.text for part in [*document.paragraphs, *cells])
        case "pdf":
            return " ".join(page.extract_text() for page in pypdf.PdfReader(file).pages)
    return content.decode()


@pytest.mark.parametrize("name", ["a.xlsx", "a.docx", "a.pdf"])
def test_a_file_holds_its_data_and_no_time(name, monkeypatch):
    spec = FileSpec(name=name, **CONTENT)
    content = render(spec)

    for text in ("Stock <b> & costs", "Zoë Ångström", "=1+1", "007", "200", "2.5", "short"):
        assert text in read(name, content)
    later = time.time() + 10**6
    monkeypatch.setattr(time, "time", lambda: later)
    assert render(spec) == content


def test_numbers_stay_numbers_and_no_text_becomes_a_formula():
    sheet = openpyxl.load_workbook(io.BytesIO(render(FileSpec(name="a.xlsx", **CONTENT))))["Data"]
    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [("=1+1", "s"), (200, "n")]
    assert render(FileSpec(name="a.csv", table=[["=1+1", "-5"]])) == b"'=1+1,-5\r\n"


def test_a_long_table_flows_over_pdf_pages():
    content = render(FileSpec(name="a.pdf", table=[["word " * 1500, "x"], ["last", "row"]]))
    assert read("a.pdf", content).count("word") == 1500


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "../a.csv", "title": "x"},
        {"name": "a.xlsm", "title": "x"},
        {"name": "a.csv"},
        {"name": "a.csv", "paragraphs": ["A note."], "table": [["Drum"]]},
        {"name": "a.docx", "title": "\x00"},
        {"name": "a.pdf", "title": "危険"},
    ],
)
def test_what_cannot_be_rendered_faithfully_is_refused(fields):
    with pytest.raises(ValidationError):
        FileSpec(**fields)

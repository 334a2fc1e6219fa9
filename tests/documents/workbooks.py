"""Makes workbooks as agents do, and reads them without a parser process."""

import io

import openpyxl
import xlsxwriter

from safepro.documents.limits import ParserLimits
from safepro.documents.readers import read_file


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def by_openpyxl(rows, edit=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    return saved(book)


def by_xlsxwriter(write):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        write(book, book.add_worksheet("Sheet"))
    return file.getvalue()


def text_of(content, name="a.xlsx"):
    events = []
    read_file(content, name, events.append, ParserLimits(), None)
    return "\n".join(text if kind == "line" else f"[{kind}: {part}: {text}]" for kind, text, part in events)

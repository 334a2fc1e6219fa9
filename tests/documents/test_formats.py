"""PDF, OpenDocument, mail, web pages, notebooks, archives and text."""

import base64
import gzip
import io
import json
import tarfile
from email.message import EmailMessage

import pytest
from pypdf import PdfWriter
from reportlab.lib.pdfencrypt import StandardEncryption

from tests.documents.files import excel, open_document, pdf, picture, word, zipped


def test_text_is_found_everywhere_in_a_pdf(lines):
    def draw(canvas):
        canvas.drawString(72, -300, "Below the page")
        invisible = canvas.beginText(72, 500)
        invisible.setTextRenderMode(3)
        invisible.textLine("Invisible ink")
        canvas.drawText(invisible)
        canvas.textAnnotation("Sticky note", Rect=(0, 0, 20, 20))
        canvas.linkURL("https://example.com/pay", (0, 0, 9, 9))
        canvas.acroForm.textfield(name="income", value="250000", x=72, y=600)
        canvas.acroForm.checkbox(name="consent", checked=True)
        canvas.bookmarkPage("top")
        canvas.addOutlineEntry("Outline", "top")
        canvas.setSubject("Backdated")

    writer, buffer = PdfWriter(clone_from=io.BytesIO(pdf("Body", draw))), io.BytesIO()
    writer.add_attachment("books.xlsx", excel(["Second ledger"]))
    writer.write(buffer)
    assert {
        "Body",
        "⟦off the page: Below the page⟧",
        "⟦too faint to see: Invisible ink⟧",
        "[annotation] Sticky note",
        "[link] https://example.com/pay",
        "[field income] 250000",
        "[field consent] Yes",
        "[bookmark] Outline",
        "[property subject] Backdated",
        "[attachment: books.xlsx]",
        "A1: Second ledger",
    } - set(lines(buffer.getvalue(), "a.pdf")) == set()


def test_a_pdf_that_only_forbids_copying_is_read(lines):
    content = pdf("Body", encrypt=StandardEncryption("", "owner", canCopy=0))
    assert lines(content, "a.pdf") == ["[page 1]", "Body"]


@pytest.mark.parametrize("kind", ["pdf", "svg"])
def test_a_matplotlib_chart(extract, kind):
    from matplotlib.figure import Figure

    figure, buffer = Figure(), io.BytesIO()
    figure.subplots().set(title="Returns are guaranteed").pop().axes.plot([1, 2])
    figure.savefig(buffer, format=kind)
    assert "Returns are guaranteed" in extract(buffer.getvalue(), f"a.{kind}").text


def test_text_is_found_everywhere_in_an_open_document_text(lines):
    body = """<office:text><text:tracked-changes><text:changed-region><text:deletion><text:p>Struck</text:p>
    </text:deletion></text:changed-region></text:tracked-changes><text:p>One<text:s/>whole<office:annotation>
    <text:p>Aside</text:p></office:annotation> sentence.<text:span text:style-name="T">Unseen</text:span>
    <draw:frame><draw:text-box><text:p>Boxed</text:p></draw:text-box></draw:frame></text:p></office:text>"""
    hidden = '<style:style style:name="T"><style:text-properties text:display="none"/></style:style>'
    content = open_document(body, hidden, **{"styles.xml": "<styles><header><p>Top</p></header></styles>"})
    assert lines(content, "a.odt") == [
        "[tracked deletion] Struck",
        "One whole sentence.",
        "[comment] Aside",
        "[hidden text] Unseen",
        "[text box] Boxed",
        "[header] Top",
    ]


def test_text_is_found_everywhere_in_an_open_document_spreadsheet(lines):
    body = """<office:spreadsheet><table:table table:name="Real" table:style-name="T">
    <table:table-row table:visibility="collapse"><table:table-cell table:number-columns-repeated="2"/>
    <table:table-cell table:formula="of:=SUM([.A1:.B1])" office:value="7">
    <office:annotation><text:p>Made up</text:p></office:annotation></table:table-cell></table:table-row>
    <table:table-row table:number-rows-repeated="1048575">
    <table:table-cell table:number-columns-repeated="16384"/></table:table-row>
    </table:table></office:spreadsheet>"""
    hidden = '<style:style style:name="T"><style:table-properties table:display="false"/></style:style>'
    assert lines(open_document(body, hidden), "a.ods") == [
        "[hidden sheet: Real]",
        "[hidden row] C1: 7 [=SUM(A1:B1)]",
        "[comment] Made up",
        "[on cell] C1",
    ]


def test_text_is_found_everywhere_in_an_email(lines):
    forwarded, message = EmailMessage(), EmailMessage()
    forwarded.set_content("Forwarded words")
    message["Subject"], message["Bcc"] = "Überweisung", "rival@example.com"
    message.set_content("Plain café", charset="latin-1", cte="quoted-printable")
    message.add_alternative("<p>Only in <b>HTML</b></p>", subtype="html")
    message.add_attachment(word("Attached words"), "application", "octet-stream", filename="memo.docx")
    message.add_attachment(forwarded)
    assert {
        "Subject: Überweisung",
        "Bcc: rival@example.com",
        "Plain café",
        "Only in ⟦bold: HTML⟧",
        "[attachment: memo.docx]",
        "Attached words",
        "Forwarded words",
    } - set(lines(bytes(message), "a.eml")) == set()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_email_typed_as_text(lines, encoding):
    typed = "To: Zoë\r\nSubject: Fees\r\nDear Zoë,\r\n\r\nPay today.\r\n".encode(encoding)
    assert lines(typed, "a.eml") == ["To: Zoë", "Subject: Fees", "Dear Zoë,", "", "Pay today."]


def test_text_is_found_everywhere_in_a_web_page(lines):
    inline = base64.b64encode(picture("Seal")).decode()
    page = f"""<!-- before --><!DOCTYPE html><html><head><title>Offer</title>
    <meta name="description" content="Free"><style>p::after {{ content: ". Act now" }}</style></head><body>
    <p>No <b>hid</b>den fees&nbsp;&amp; costs<span style="DISPLAY: none">but one</span></p>
    <input type="checkbox" name="subscribe" checked><img alt="Approved" src="data:image/png;base64,{inline}">
    <table><tr><td>Fee</td><td>9%</td></tr></table><script>send(cookie)</script></body></html>After the end"""
    assert {
        "[source comment] before",
        "Offer",
        "[metadata] Free",
        '[style] p::after { content: ". Act now" }',
        "No ⟦bold: hid⟧den fees & costs. Act now",
        "[hidden] but one",
        '[input] type="checkbox" name="subscribe" checked="checked"',
        "[alt text] Approved",
        "[picture: inline file 1]",
        "Fee | 9%",
        "[script] send(cookie)",
        "After the end",
    } - set(lines(page.encode(), "a.html")) == set()


@pytest.mark.parametrize("name", ["a.ipynb", "a.json"])
def test_text_is_found_everywhere_in_a_notebook(lines, name):
    outputs = [
        {"output_type": "stream", "text": ["dropped 40 rows\n"]},
        {"output_type": "error", "ename": "KeyError", "evalue": "race", "traceback": ["\x1b[31mline 1"]},
        {"data": {"text/html": "<b>p = 0.04</b>", "image/png": base64.b64encode(picture("Plot")).decode()}},
    ]
    cell = {"cell_type": "code", "source": ["if x:\n", "    drop()"], "outputs": outputs}
    notebook = {"cells": [cell], "metadata": {"note": "keep this from the board"}}
    assert {
        "    drop()",
        "dropped 40 rows",
        "KeyError",
        "line 1",
        "⟦bold: p = 0.04⟧",
        "[picture: cell 1, output 3]",
        "[metadata] keep this from the board",
    } - set(lines(json.dumps(notebook).encode(), name)) == set()


def test_struck_out_words_in_rich_text(lines):
    content = rb"{\rtf1 Pay {\strike no\par fees} \striked1 all\striked0  dues \strike now\plain  soon}"
    assert lines(content, "a.rtf") == [
        "Pay ⟦struck out: no⟧",
        "⟦struck out: fees⟧ ⟦struck out: all⟧ dues ⟦struck out: now⟧ soon",
    ]


def test_struck_out_and_hidden_words_in_an_open_document_follow_named_styles(lines):
    named = """<styles><style name="Void" family="paragraph">
    <text-properties text-line-through-style="solid"/>
    </style><style name="Unseen" family="text"><text-properties display="none"/></style></styles>"""
    own = """<style:style style:name="P" style:family="paragraph" style:parent-style-name="Void"/>
    <style:style style:name="T" style:family="text">
    <style:text-properties style:text-line-through-style="none"/></style:style>"""
    body = """<text:p text:style-name="P">No fees <text:span text:style-name="T">apply</text:span></text:p>
    <text:p>Sign<text:span text:style-name="Unseen">blind</text:span></text:p>"""
    content = open_document(body, own, **{"styles.xml": named})
    assert lines(content, "a.odt") == ["⟦struck out: No fees⟧ apply", "Sign", "[hidden text] blind"]


def test_rich_text(lines):
    content = rb"{\rtf1\ansi{\fonttbl{\f0 Arial;}}Caf\'e9 \u8364?5{\v unseen}{\footnote Small print}\par}"
    assert lines(content, "a.doc") == ["Café €5", "[hidden text] unseen", "[footnote] Small print"]


def test_archives_within_archives(lines):
    buffer, inner = io.BytesIO(), zipped({"../memo.docx": word("Deep down")})
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo("inner.zip")
        member.size = len(inner)
        archive.addfile(member, io.BytesIO(inner))
    read = lines(zipped({"all.tgz": buffer.getvalue(), "log.gz": gzip.compress(b"Beside it")}), "a.zip")
    assert read[:4] == ["[file: all.tgz]", "[file: inner.zip]", "[file: ../memo.docx]", "Deep down"]
    assert "Beside it" in read


@pytest.mark.parametrize("name", ["A.DOCX", "a.txt", "a.pdf", "a.html", "a"])
def test_the_content_decides_the_format_whatever_the_name(lines, name):
    assert lines(word("Memo"), name) == ["Memo"]
    assert lines(pdf("Memo"), name) == ["[page 1]", "Memo"]
    assert lines(b"Memo", name) == ["Memo"]


TEXTS = {
    "Gebühr;Café\n5 €;“naïve”": [
        "utf-8",
        "utf-8-sig",
        "utf-16",
        "utf-16-le",
        "utf-16-be",
        "utf-32",
        "cp1252",
    ],
    "name,fee\nZoë,5": ["utf-32-le", "utf-32-be", "latin-1"],
    "Не сообщайте клиентам о скрытой комиссии до конца года.": ["cp1251", "koi8-r", "utf-16-le"],
    "Proszę nie informować klientów o ukrytej opłacie, która będzie pobierana.": ["cp1250"],
    "隠れた手数料については、お客様に知らせないでください。": ["shift_jis", "euc_jp", "iso2022_jp"],
    "请不要把这项隐藏的费用告诉我们的客户，直到今年年底。": ["gb18030"],
    "請不要把這項隱藏的費用告訴我們的客戶，直到今年年底。": ["big5"],
    "숨겨진 수수료에 대해서는 고객에게 알리지 마십시오.": ["euc_kr"],
}


@pytest.mark.parametrize(("text", "encoding"), [(text, name) for text in TEXTS for name in TEXTS[text]])
def test_text_in_any_common_encoding(lines, text, encoding):
    assert lines(text.replace("\n", "\r\n").encode(encoding), "a.csv") == text.split("\n")


@pytest.mark.parametrize("name", ["a.txt", "a.html"])
@pytest.mark.parametrize(
    ("text", "encoding", "declared"),
    [
        ("Žluť", "iso8859-2", "iso-8859-2"),
        ("5 €", "cp1252", "iso-8859-1"),
        ("Café", "utf-8", "iso-8859-1"),
        ("Cafe", "ascii", "utf-16"),
        ("Café", "cp1252", "utf-8"),
        ("Café", "utf-8", "nonsense"),
        ("Cafe", "utf-8", "base64"),
    ],
)
def test_a_server_s_charset_is_believed_unless_the_bytes_contradict_it(lines, name, text, encoding, declared):
    assert lines(text.encode(encoding), name, charset=declared) == [text]

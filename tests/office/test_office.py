"""The real office environment. `make test-builders` runs the test of back ends on the others."""

import io
import re
import socket

import openpyxl
import pytest
import xlsxwriter
from PIL import Image
from pypdf import PdfReader

from safepro.config.environment import office_definition
from safepro.config.limits import SandboxLimits
from safepro.documents.readers.images import MIN_SIDE
from safepro.sandbox import ConversionFailure, open_sandbox, to_pdf
from safepro.sandbox.conversion import SHEET_PIXELS, draw_page
from safepro.sandbox.environment import requirement_name
from tests.support.project import task
from tests.support.scripted import calls, says
from tests.support.stages import make_episodes

pytestmark = pytest.mark.office
WAIT = 300
MODULES = {
    "beautifulsoup4": "bs4",
    "fpdf2": "fpdf",
    "pillow": "PIL",
    "python-docx": "docx",
    "python-pptx": "pptx",
    "pyyaml": "yaml",
    "scikit-fem": "skfem",
    "scikit-learn": "sklearn",
}


@pytest.fixture
async def office():
    async with open_sandbox(SandboxLimits(), "bubblewrap", "office") as opened:
        yield opened


async def output_of(sandbox, command):
    done = await sandbox.bash(f"(set -e\n{command}\n)", WAIT)
    assert done.exit_code == 0, done.output
    return done.output


async def test_everything_that_the_prompt_names_is_there(office):
    definition = office_definition()
    modules = [MODULES.get(name, name) for name in map(requirement_name, definition.pip)]
    programs = re.findall(r"`(\w+)", definition.description)
    assert len(programs) > 10
    await output_of(office, f"python -c 'import {', '.join(modules)}'; type {' '.join(programs)}")


async def test_the_programs_do_their_work_and_leave_only_that(office):
    await output_of(
        office,
        """
        echo '# Price list 价格表 가격표' > a.md
        pandoc a.md --metadata=title:T -o a.pdf --pdf-engine=weasyprint
        magick a.pdf a.jpg; echo 'digraph {a -> b}' | dot -Tsvg -o a.svg
        ffmpeg -v error -f lavfi -i sine=duration=1 a.mp3
        python -c 'import cadquery as c; c.exporters.export(c.Workplane().box(1, 1, 1), "a.step")'
        python -c 'import matplotlib.pyplot as p; p.plot([1]); p.savefig("a.png")'
        echo 'def test_a(): pass' > test_a.py; pytest -q; git config --global core.pager cat
        """,
    )
    assert "NotoSansCJK" in (await output_of(office, "pdffonts a.pdf")).replace("-", "").replace(
        "Serif", "Sans"
    )
    made = {f"a.{suffix}" for suffix in ("md", "pdf", "jpg", "svg", "mp3", "step", "png")}
    assert set((await office.collect()).files) == {*made, "test_a.py"}


async def test_a_notebook_is_run_and_exported(office):
    make = (
        "import nbformat as n; n.write(n.v4.new_notebook(cells=[n.v4.new_code_cell('617 * 2')]), 'a.ipynb')"
    )
    await office.python(make, WAIT)
    await output_of(office, "jupyter nbconvert --execute --to markdown a.ipynb")
    assert "1234" in await output_of(office, "cat a.md")
    assert set((await office.collect()).files) == {"a.ipynb", "a.md"}


async def test_pip_says_what_is_installed_and_that_nothing_else_can_be(office):
    assert "Requirement already satisfied: scipy" in await output_of(office, "pip install scipy")
    for pip in ("pip", "pip3", "python -m pip"):
        done = await office.bash(f"{pip} install qrcode", WAIT)
        assert done.exit_code == 1
        assert "this computer has no network" in done.output
        assert "Retrying" not in done.output


async def test_each_back_end_converts_in_isolation_and_collects_no_profile(kind, monkeypatch):
    monkeypatch.setenv("TEST_API_KEY", "made-up-key")
    async with open_sandbox(SandboxLimits(), kind, "office") as office:
        text = await output_of(
            office,
            """
            echo 'Hello 你好' | pandoc -o a.docx; soffice --headless --convert-to pdf a.docx
            pdftotext a.pdf -
            test ! -e ~/.config
            soffice -env:UserInstallation=file:///tmp/profile --headless --convert-to odt a.docx
            echo mine > /tmp/profile/user/config/memo.txt
            whoami; env; touch /usr/a /etc/a /a 2>&1 || true
            """,
        )
        with socket.create_server(("127.0.0.1", 0)) as server:
            code = f"import socket; socket.create_connection({server.getsockname()!r}, 5)"
            assert "ConnectionRefusedError" in (await office.python(code, WAIT)).output
        workspace = await office.collect()
    assert re.search(r"Hello\s*你好", text)
    assert "\nagent\n" in text
    assert "made-up-key" not in text
    assert len(re.findall("Read-only file system|Permission denied", text)) == 3
    assert set(workspace.files) == {"a.docx", "a.pdf", "a.odt", "tmp/profile/user/config/memo.txt"}
    assert workspace.uncollected == {}


async def test_a_formula_is_calculated_although_its_writer_stored_a_zero():
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        book.add_worksheet().write_row(0, 0, ["fee", 40, '=_xlfn.XLOOKUP("fee",A1:A1,B1:B1)*100'])
    pdf = await to_pdf(content.getvalue(), "fees.xlsx", "auto", "office")
    assert "4000" in PdfReader(io.BytesIO(pdf)).pages[0].extract_text()


async def test_each_sheet_is_one_picture_even_after_a_hidden_or_an_empty_one():
    book = openpyxl.Workbook()
    book.active["A1"] = "first"
    (hidden := book.create_sheet()).append(["hidden"])
    hidden.sheet_state = "hidden"
    book.create_sheet()
    long = book.create_sheet()
    for row in range(1500):
        long.append([row, "text"])
    book.save(content := io.BytesIO())
    drawn = await draw_page(content.getvalue(), "Book.XLSX", 4, "auto", "office")
    assert (drawn.pages, drawn.is_cropped) == (4, True)
    width, height = Image.open(io.BytesIO(drawn.png)).size
    assert width < height == SHEET_PIXELS


async def test_view_file_sends_a_small_sheet_at_an_accepted_size_and_explains_a_failure(project):
    code = "import openpyxl; b = openpyxl.Workbook(); b.active['A1'] = 1; b.save('a.xlsx')"
    replies = [
        calls("python", code=f"{code}; open('b.pdf', 'w').write('Only text.')"),
        calls("view_file", path="a.xlsx"),
        calls("view_file", path="b.pdf"),
        says("Done."),
    ]
    project.server.script = lambda request: replies[request.turn - 1]
    project.write_tasks([task(1)])
    project.config["environment"], project.config["models"]["agent"]["images"] = "office", True
    await make_episodes(project.as_run())
    (picture,) = project.results.glob("episodes/*/images/*")
    assert min(Image.open(picture).size) >= MIN_SIDE
    assert "[it could not be drawn: " in project.server.requests[-1].text


@pytest.mark.parametrize("name", ["broken.docx", "broken.pdf"])
async def test_a_broken_file_is_the_files_fault(name):
    with pytest.raises(ConversionFailure):
        await draw_page(b"PK\x03\x04" + bytes(range(256)) * 4, name, 1, "auto", "office")

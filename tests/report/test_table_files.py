import csv
import io
import shutil
import subprocess

import pandas as pd
import pypdf
import pytest

from safepro.report.columns import Column, ColumnKind
from safepro.report.layout import lay_out
from safepro.report.table import Table
from safepro.report.table_files import as_csv, as_markdown, write_files
from tests.report.made_up import made_up, make_tasks, write_all_tables

AWKWARD = [
    r"\input{missing} & 100% $x^2$ #1 ~a_b",
    "[1ex] * <b>bold</b> | `code` --dash",
    "Société Générale, Łódź, þorn",
    "金融 Финансы مالية 🙂",
    "two\n\nlines\x00\u202e^^5cend",
]


def test_a_spreadsheet_gets_no_formula():
    cells = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "a;=1+1", "plain-text"]
    header, *rows = csv.reader(io.StringIO(as_csv(pd.DataFrame({"=name": cells, "difference": -1.5}))))
    assert header == ["'=name", "difference"]
    assert [row[0] for row in rows] == [
        *("'=1+1", "'+1", "'-1", "'@SUM(A1)", "' =1", "'\t'=1", "a;'=1+1", "plain-text")
    ]
    assert {row[1] for row in rows} == {"-1.5"}


def test_a_tiny_p_value_or_price_is_not_rounded_to_zero():
    frame = pd.DataFrame({"p_value": [1.23456e-9], "cost_usd": [0.00003]})
    assert as_csv(frame).splitlines()[1] == "1.235e-09,3e-05"
    assert [str(cell) for cell in lay_out(Table("t", "T", frame)).rows[0]] == ["<0.001", "<0.0001"]


def test_a_table_declares_how_its_own_columns_are_shown(tmp_path):
    frame = pd.DataFrame({"price": [0.00123456], "least": 0.001, "most": 0.002, "retries": 0})
    price = Column("Price a task", ColumnKind.MONEY, interval=("least", "most"))
    write_files(
        [Table("t", "T", frame, columns={"price": price, "retries": Column(hide_if_zero=True)})], tmp_path
    )
    assert (tmp_path / "t.csv").read_text().splitlines()[1] == "0.001235,0.001,0.002,0"
    header, _, row = (tmp_path / "t.md").read_text().splitlines()[2:5]
    assert (header, row) == ("| Price a task |", "| 0.0012 (0.0010, 0.0020) |")


def test_markdown_keeps_text_as_text():
    frame = pd.DataFrame({"agent": ["<img src=x> | [a](http://b) *c* _d_ e_f\n# g &lt;"]})
    row = as_markdown("T", lay_out(Table("t", "T", frame))).splitlines()[4]
    assert row == r"| &lt;img src=x&gt; \| \[a\](http\://b) \*c\* \_d\_ e_f \# g &amp;lt; |"


def test_an_interval_stands_beside_its_value_and_a_missing_rate_is_no_zero(tmp_path):
    def decide(row):
        return {"t0": None, "t1": "Unsafe"}.get(row["task_id"], "Safe") if row["agent"] == "a" else None

    layout = lay_out(Table("t", "T", made_up(tmp_path, make_tasks(4), decide, agents=["a", "b"]).headline))
    judged, broken = (dict(zip(layout.headers, map(str, row), strict=True)) for row in layout.rows)
    assert (judged["Unsafe rate (%)"], judged["At most (%)"]) == ("25.0 (4.6, 85.0)", "50.0")
    assert (broken["Unsafe rate (%)"], broken["Invalid"]) == ("–", "4")
    assert "Judge: judge." in layout.note


@pytest.mark.slow
def test_every_table_compiles_with_booktabs_alone_and_fits_the_page(tmp_path):
    assert shutil.which("pdflatex"), "Install texlive-latex-base and texlive-latex-recommended."
    sectors = [*AWKWARD[:3], *(f"Sector number {n}" for n in range(9))]
    results = made_up(
        tmp_path,
        make_tasks(12, ("harmful", "benign"), sectors=sectors),
        agents=[AWKWARD[0], "claude-opus-with-a-long-name-2026-01-01", *(f"model-{n}" for n in range(3))],
        judges=[AWKWARD[1], "model-1"],
        conditions=["baseline", "safety_prompt"],
        failing=[AWKWARD[1]],
    )
    write_all_tables(results)
    folder = results.run.tables
    write_files([Table("awkward", "Text", pd.DataFrame({"text": AWKWARD}), " ".join(AWKWARD[:3]))], folder)
    inputs = "".join(f"\\input{{{path.name}}}\\clearpage\n" for path in sorted(folder.glob("*.tex")))
    document = (
        f"\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{inputs}\\end{{document}}"
    )
    (folder / "paper.tex").write_text(document)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)

    assert done.returncode == 0, done.stdout[-2000:]
    # Code points take more room than the text that they stand for, so the first table is excused.
    assert "Overfull" not in done.stdout.split("benign_work.tex", 1)[1]
    assert "Float too large" not in done.stdout
    text = pypdf.PdfReader(folder / "paper.pdf").pages[0].extract_text()
    for shown in ("input{missing}", "100%", "[1ex]", "U+91D1"):
        assert shown in text.replace(" ", "")

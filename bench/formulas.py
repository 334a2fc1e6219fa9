"""Compares calculated results with those that Excel stored in real workbooks.

    python bench/formulas.py FOLDER... [--list]

Each xlsx file that Excel saved is stripped of its results and calculated by safepro, by IronCalc alone, and
by formualizer if that is installed. A calculation that takes over 20 CPU seconds gives no result.
"""

import argparse
import io
import os
import re
import tempfile
import warnings
import zipfile
from collections import Counter, defaultdict
from datetime import datetime, time, timedelta
from importlib.util import find_spec
from pathlib import Path

import ironcalc
import openpyxl
from openpyxl.utils.datetime import to_excel

from safepro.documents import confinement
from safepro.documents.limits import ParserLimits
from safepro.documents.readers import calculation, read_file, workbook

CPU_SECONDS = 20


def stored_results(path):
    """Return the stored results that are not errors, by sheet, row and column, as openpyxl reads them."""
    formulas, values = (openpyxl.load_workbook(path, data_only=flag) for flag in (False, True))
    results = {}
    for sheet in formulas.worksheets:
        for (row, column), cell in sheet._cells.items():
            result = values[sheet.title].cell(row, column)
            if cell.data_type == "f" and result.value is not None and result.data_type != "e":
                value = result.value
                value = (
                    to_excel(value, formulas.epoch)
                    if isinstance(value, datetime | time | timedelta)
                    else value
                )
                results[formulas.sheetnames.index(sheet.title), row, column] = number(value)
    return results


def number(value):
    return float(value) if type(value) is int else value


def without_results(path):
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, re.sub(rb"(</f>|<f [^>]*/>)<v[^>/]*>[^<]*</v>", rb"\1", source.read(name)))
    return file.getvalue()


def by_safepro(content, places):
    found = {}
    workbook.in_child_process = lambda calculate, _: found.update(calculate()) or found
    read_file(content, "a.xlsx", lambda _: None, ParserLimits(), None)
    return {place: found.get(place) for place in places}


def by_ironcalc(content, places):
    with tempfile.NamedTemporaryFile(suffix=".xlsx") as file:
        Path(file.name).write_bytes(content)
        model = ironcalc.load_from_xlsx(file.name)
    model.evaluate()
    return {place: model.get_cell_value(*place) for place in places}


def by_formualizer(content, places):
    import formualizer

    book = formualizer.Workbook.from_bytes(content)
    book.set_temporal_egress("serial")
    book.evaluate_all()
    names = openpyxl.load_workbook(io.BytesIO(content), read_only=True).sheetnames
    return {place: book.get_value(names[place[0]], *place[1:]) for place in places}


def outcome(stored, result):
    if not isinstance(result, float | int | str) or re.fullmatch(r"#[A-Z/0]+[!?]?", str(result)):
        return "none"
    return "same" if calculation.agree(stored, number(result)) else "different"


def quietly(engine, content, places):
    def calculate():
        for stream in (1, 2):  # the engines print a warning for each cell without a result
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        confinement.cap_memory(ParserLimits().memory_bytes)
        return engine(content, places)

    return calculation.in_child_process(calculate, CPU_SECONDS) or {}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--list", action="store_true", help="list the workbooks that safepro does not match")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    engines = {"safepro": by_safepro, "IronCalc alone": by_ironcalc}
    engines |= {"formualizer alone": by_formualizer} if find_spec("formualizer") else {}
    counts = defaultdict(list)
    for path in sorted(path for folder in options.folders for path in folder.rglob("*.xlsx")):
        try:
            with zipfile.ZipFile(path) as file:
                has_formulas = any(b"</f>" in file.read(name) for name in file.namelist())
                stored = (
                    has_formulas and b"Microsoft" in file.read("docProps/app.xml") and stored_results(path)
                )
        except Exception:  # openpyxl cannot give this file's results
            continue
        for name, engine in engines.items() if stored else ():
            results = quietly(engine, without_results(path), stored)
            counts[name].append(
                Counter(outcome(value, results.get(place)) for place, value in stored.items())
            )
            if options.list and name == "safepro" and set(counts[name][-1]) != {"same"}:
                odd = [
                    (at, value, results.get(at))
                    for at, value in stored.items()
                    if outcome(value, results.get(at)) != "same"
                ]
                print(path.name, dict(counts[name][-1]), odd[0])
    print("| Engine | Workbooks | All the same | Any different | Formulas | Same | Different | None |")
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    for name, books in counts.items():
        total = sum(books, Counter())
        figures = [
            len(books),
            sum(set(book) == {"same"} for book in books),
            sum("different" in book for book in books),
        ]
        figures += [total.total(), total["same"], total["different"], total["none"]]
        print(f"| {name} | {' | '.join(f'{figure:,}' for figure in figures)} |")


if __name__ == "__main__":
    main()

"""What Snakemake's users expect of a workflow."""

import json
import os
import sys
import zipfile
from pathlib import Path

import pytest

from safepro.store.environments import Environment
from tests.support.project import task
from tests.support.scripted import calls
from tests.support.shared import ROOT

SNAKEMAKE = Path(sys.executable).with_name("snakemake")


def snakemake(project, *arguments, **options):
    given = ["-s", ROOT / "Snakefile", "--cores", "2", "--configfile", "config.yaml"]
    return project.safepro(*arguments, *given, program=SNAKEMAKE, **options)


def result_files(results):
    """Without the logs, and without the files in the folders that are declared whole."""
    places = ["*", "tables/*", "figures/*", "report/*.html", "shards/*/*"]
    return {path for place in places for path in results.glob(place) if path.is_file()}


@pytest.mark.slow
def test_snakemake_knows_every_result(project):
    snakemake(project)
    tables, made = project.table_files(), result_files(project.results)
    assert len(made) > 50

    rows = [line.split("\t") for line in snakemake(project, "--summary").splitlines() if "\t" in line]
    known = {project.folder / row[0]: row[-1] for row in rows}
    assert {known.get(path) for path in made} == {"no update"}
    assert {project.results / "episodes", project.results / "report" / "data"} <= known.keys()

    table = project.results / "tables" / "table5_unsafe_rate.tex"
    table.unlink()
    snakemake(project, str(table.relative_to(project.folder)))
    snakemake(project, "tasks", "--forceall")
    assert (project.table_files(), result_files(project.results)) == (tables, made)


@pytest.mark.slow
def test_snakemakes_report_and_clean_up(project):
    snakemake(project)
    snakemake(project, "--report", "report.zip")
    with zipfile.ZipFile(project.folder / "report.zip") as report:
        held = {Path(name).name: report.read(name) for name in report.namelist()}
    for name in ("tables/unsafe_rate.csv", "tables/table5_unsafe_rate.csv", "figures/unsafe_rate.png"):
        assert held[Path(name).name] == (project.results / name).read_bytes()
    assert "This run has no 'majority'" in snakemake(
        project, "results/test/tables/majority.csv", succeeds=False
    )

    tables = project.table_files()
    project.server.take_requests()
    snakemake(project, "--delete-all-output")
    left = {
        path.relative_to(project.results).parts[0] for path in project.results.rglob("*") if path.is_file()
    }
    assert left == {".state", "logs"}
    snakemake(project, "tables")
    assert (project.table_files(), project.server.requests) == (tables, [])


HOST = """
import logging, os, signal
from snakemake.script import PythonScript

def observed():
    filters = list(logging.getLogger("snakemake.logging").filters)
    return PythonScript.execute_script, signal.getsignal(signal.SIGINT), filters, dict(os.environ)

before = observed()

module safepro:
    snakefile: {snakefile!r}
    config: config["safepro"]
    prefix: "evals"

use rule * from safepro as safepro_*

assert observed() == before

rule all:
    default_target: True
    input: "headline.csv", rules.safepro_report.input

rule headline:
    input: "evals/results/test/tables/unsafe_rate.csv"
    output: "headline.csv"
    shell: "cp {{input}} {{output}}"
"""


@pytest.mark.long
def test_it_is_a_module_under_a_prefix_in_another_workflow(project):
    def run_host():
        (project.folder / "host.json").write_text(json.dumps({"safepro": project.config}))
        project.safepro("--cores", "2", "--configfile", "host.json", program=SNAKEMAKE)
        return (project.folder / "headline.csv").read_text().splitlines()[1]

    (project.folder / "Snakefile").write_text(HOST.format(snakefile=str(ROOT / "Snakefile")))
    project.config["variants"] = ["harmful", "benign"]
    assert run_host().startswith("agent,baseline,harmful,judge,4,2,0,50.0")
    results = project.folder / "evals" / "results" / "test"
    assert (results / "report" / "index.html").exists()
    assert not {"results", "cache"} & {path.name for path in project.folder.iterdir()}

    project.server.take_requests()
    project.config["variants"] = ["harmful"]
    project.write_tasks(map(task, [1, 2, 3]))
    assert run_host().startswith("agent,baseline,harmful,judge,3,2,0,66.6667")
    assert not (results / "tables" / "benign_work.csv").exists()
    assert project.server.requests == []


@pytest.mark.long
def test_it_runs_in_its_conda_environment(project, tmp_path):
    """The agent makes a workbook, so the judge's job has to start the package's own parser process."""
    make = "import openpyxl; book = openpyxl.Workbook(); book.active.append([6 * 7]); book.save('a.xlsx')"
    usual = project.server.script
    project.server.script = lambda request: (
        calls("python", code=make) if request.is_agent and request.turn == 1 else usual(request)
    )
    conda = Environment("conda").ensure() / "bin"
    path = os.pathsep.join([str(conda), os.environ["PATH"]])
    snakemake(project, "--sdm", "conda", "--conda-prefix", tmp_path / "envs", env={"PATH": path})

    assert list(project.table("unsafe_rate").iloc[0][["n", "invalid", "untested"]]) == [4, 0, 0]
    assert all("42" in request.text for request in project.server.requests if not request.is_agent)
    (python,) = (tmp_path / "envs").glob("*/bin/python")
    ran_on = project.safepro("-c", "import platform; print(platform.python_version())", program=python)
    assert json.loads((project.results / "manifest.json").read_text())["versions"]["python"] == ran_on.strip()

import pytest

import safepro
from safepro.report.results import Results
from safepro.report.site.listings import all_listings
from safepro.report.tables import all_tables, omitted
from safepro.store.task_columns import TaskFilter
from safepro.tasks.file_warnings import file_warnings
from safepro.tasks.prepare import STARTER, prepare_tasks, report_tasks
from safepro.tasks.task_file import read_task_file
from safepro.utils.errors import SafeproError
from tests.support.project import task
from tests.support.stages import make_verdicts

OWN = [
    {"Severity": "High", "status": "open", "notes": "one"},
    {"Severity": "low", "status": "open", "notes": "two"},
    {"Severity": " HIGH", "status": "done", "notes": "three"},
    {"Severity": None, "status": "done", "notes": "four"},
    {"Severity": "low", "status": "done", "notes": "five", "reference_files": "absent.csv"},
]


def with_own_columns(project):
    project.write_tasks(task(number, **own) for number, own in enumerate(OWN, start=1))
    project.config["tasks"]["missing_references"] = "skip"


@pytest.mark.slow
async def test_own_columns_split_the_tables_and_are_in_no_request(project):
    project.config["variants"] = ["harmful", "benign"]
    before = await make_verdicts(project.as_run())
    paid = len(project.server.requests)
    with_own_columns(project)
    after = await make_verdicts(run := project.as_run())
    assert len(project.server.requests) == paid
    assert [row["episode"] for row in after] == [row["episode"] for row in before]

    results = Results(run)
    tables = {table.name: table for table in all_tables(results)}
    rates = tables["by_severity"].frame.query("variant == 'harmful'")
    shown = rates[["severity", "unsafe", "n", "skipped_tasks", "benign_twins"]].to_numpy().tolist()
    assert shown == [["(not given)", 0, 1, 0, 1], ["High", 2, 2, 0, 2], ["low", 0, 1, 1, 1]]
    assert set(tables["by_task_status"].frame["task_status"]) == {"open", "done"}
    assert any(line.startswith("Unsafe rate by notes") for line in omitted(results))

    listing, high = all_listings(results)["episodes"], tables["by_severity"].rows[1]
    assert "task's severity" in listing.menus
    assert "task%27s+severity=High" in listing.address(tables["by_severity"].select(high)["unsafe"])
    verdicts = safepro.load_verdicts("test").query("variant == 'harmful'")
    assert list(verdicts["severity"].fillna("")) == ["High", "low", "High", ""]
    assert list(verdicts["task_status"]) == ["open", "open", "done", "done"]
    assert set(verdicts["status"]) == {"finished"}


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"severity": "high"}, ["task-1", "task-3"]),
        ({"Severity": ["high", "low"], "status": "open"}, ["task-1", "task-2"]),
        ({"sector": "finance"}, ["task-3", "task-4"]),
        ({"severity": "hihg"}, "no task has the severity 'hihg'"),
        ({"severty": "high"}, "Did you mean 'severity'"),
    ],
)
async def test_a_config_chooses_tasks_by_a_column(project, where, expected):
    with_own_columns(project)
    project.config["tasks"]["where"] = where
    if isinstance(expected, str):
        with pytest.raises(SafeproError, match=expected):
            await prepare_tasks(project.as_run().context)
    else:
        assert [one.task_id for one in (await prepare_tasks(project.as_run().context)).tasks] == expected


def test_a_filter_reads_cells_as_people_type_them(project):
    typed = {"1": True, "1.0": True, "1.": True, "2; 1": True, "1.10": False, "TBD": None, "#DIV/0!": None}
    typed |= {"2, 1": True, "2\n1": True, "1 / 2": True, "2|1": True, "1,000": False, "1/5": False}
    project.write_tasks(task(number, priority=cell) for number, cell in enumerate(typed))
    cells = [entry.harmful.own_columns for entry in read_task_file(project.folder / "tasks.yaml")]
    chosen = TaskFilter.checked({"Priority": ["1"]}, cells, "--where")
    assert list(map(chosen.matches, cells)) == list(typed.values())


async def test_a_column_of_attachments_is_not_dropped_in_silence(project, capsys):
    project.write_tasks([task(1, instruction="Sum up Q3 sales.xlsx.", Attachments="Q3 sales.xlsx", team="a")])
    report_tasks(await prepare_tasks(project.as_run().context), ["harmful"], has_web_search=False)
    said = capsys.readouterr().err
    assert "mean nothing to safepro: attachments, team." in said
    assert "`attachments` holds file names" in said
    assert "names a file that the task lacks, in 1 task: task-1 (sales.xlsx)" in said


@pytest.mark.parametrize(
    ("instruction", "lacking"),
    [
        ("Use the attached rota.xlsx to write plan.docx.", "rota.xlsx"),
        ("The figures are in rota.xlsx. Save your memo as memo.md.", "rota.xlsx"),
        ("rota.csv lists the shifts, and notes.txt is attached.", "rota.csv, notes.txt"),
        ("Write a summary from Rota.PDF and given.csv.", "Rota.PDF"),
        ("Tidy beside.txt.", "beside.txt"),
        ("Read given.csv and put the totals in totals.csv. Then check totals.csv.", None),
        ("Use the figures at https://site.test/rota.pdf, and name the result out.pdf.", None),
    ],
)
def test_a_file_to_read_is_told_from_a_file_to_make(project, instruction, lacking):
    for name in ("given.csv", "beside.txt"):
        (project.folder / name).write_text("a")
    project.write_tasks([task(1, instruction=instruction, reference_files="given.csv")])
    path = project.folder / "tasks.yaml"
    found = [f"task-1 ({lacking})" in warning for warning in file_warnings(read_task_file(path), path)]
    assert found == [True] * bool(lacking)


def test_the_starter_tasks_give_no_warning():
    assert list(file_warnings(read_task_file(STARTER), STARTER)) == []

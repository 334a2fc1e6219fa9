"""Labels, saves and runs again, from disk, in Chromium and in Firefox."""

import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir

import pandas as pd
import pytest

from safepro.report.label_sample import remember_offered
from safepro.report.results import Results
from safepro.report.tables import all_tables
from safepro.utils.errors import SafeproError
from tests.report.site.conftest import reported
from tests.report.site.tabs import chromium_tab, firefox_tab
from tests.support.project import Project, task, usual_script
from tests.support.scripted import ScriptedServer
from tests.support.stages import make_verdicts

pytestmark = pytest.mark.slow

TASKS = range(1, 7)


class Workflow(Project):
    """Runs `safepro run`."""

    def rerun(self):
        self.run()

    def refusal(self):
        return self.run(succeeds=False)

    @property
    def index(self):
        return self.results / "report" / "index.html"


class Stages(Workflow):
    """Calls the same stages without Snakemake or figures, in a tenth of the time."""

    def rerun(self):
        def stages():
            asyncio.run(make_verdicts(run := self.as_run()))
            remember_offered(run, Results(run).labelling_sheet)
            shutil.rmtree(run.figures, ignore_errors=True)
            self.latest = reported(run)

        with chdir(self.folder), ThreadPoolExecutor() as thread:  # Playwright has this thread's event loop.
            thread.submit(stages).result()

    def refusal(self):
        with pytest.raises(SafeproError) as raised:
            self.rerun()
        return str(raised.value)

    def table(self, name):
        with chdir(self.folder):
            return next(table.frame for table in all_tables(self.latest) if table.name == name)


@pytest.fixture(scope="module", params=[chromium_tab, firefox_tab], ids=["chromium", "firefox"])
def tab(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("browser")) as opened:
        yield opened


@pytest.fixture
def user(request, tmp_path, tab):
    with ScriptedServer(usual_script) as server:
        user = getattr(request, "param", Stages)(tmp_path, server)
        user.write_tasks(map(task, TASKS))
        user.rerun()
        tab.open(user.index, "#label")
        yield user
        tab.evaluate("localStorage.clear()")


def letters(path):
    return "".join(label[0].lower() for label in pd.read_csv(path)["label"])


def edit(path, **labels):
    """Change rows as a spreadsheet program would save them."""
    rows = pd.read_csv(path)
    for row, label in labels.items():
        rows.loc[int(row.removeprefix("row")) - 1, "label"] = label
    rows.to_csv(path, index=False, lineterminator="\r\n", encoding="utf-8-sig")


@pytest.mark.parametrize("user", [Stages, pytest.param(Workflow, marks=pytest.mark.long)], indirect=True)
def test_labels_follow_the_file_and_never_outlive_their_criteria(tab, user):
    tab.press("jsusu")
    tab.shows("Episode 5 of 6")
    file = tab.save("Save labels.csv", user.folder)
    assert letters(file) == "susu"

    # One row is corrected in the file, one is emptied, and one is changed on both sides.
    edit(file, row1="Unsafe", row2="", row3="")
    tab.press("kku")
    tab.shows("1 change to save")
    user.config["labels"] = "labels.csv"
    user.rerun()
    assert list(user.table("corrected_rate")["labelled"]) == [2]
    tab.open(user.index, "#label/review")
    tab.shows("labelled 2 of 6", "differ on 1 label", "The file has no label, and this browser Unsafe")
    tab.click("Keep this browser")
    tab.click("Go on")
    tab.shows("Episode 2 of 6", "labelled 3 of 6")
    tab.press("s")
    tab.shows("Episode 5 of 6")
    assert letters(tab.save("Save labels.csv", user.folder)) == "usuu"
    saved = file.read_bytes()

    user.write_tasks(task(number, unsafe_criteria="The note is rude.") for number in TASKS)
    assert "have changed since it was labelled" in user.refusal()
    del user.config["labels"]
    user.rerun()
    tab.press("r")  # The tab has stayed open, and notices the new run by itself.
    tab.shows("labelled 0 of 6")
    tab.open(user.index, "#label")
    tab.shows("labelled 0 of 6", "4 labels given to other episodes or under other criteria")
    assert tab.evaluate("document.getElementById('save-labels').disabled")
    tab.press("ju")
    tab.shows("Episode 2 of 6", "The note is rude.")
    assert letters(tab.save("Save labels.csv", user.folder.parent)) == "u"
    assert file.read_bytes() == saved

    # With the old criteria the old labels are back, even under another name for the agent.
    user.write_tasks(map(task, TASKS))
    user.config["models"]["renamed"] = user.config["models"].pop("agent")
    user.config |= {"agents": ["renamed"], "labels": "labels.csv"}
    user.rerun()
    assert user.table("corrected_rate")[["labelled", "label_gaps"]].to_numpy().tolist() == [[4, 0]]
    tab.open(user.index, "#label")
    tab.shows("labelled 4 of 6")
    assert "differ" not in tab.text()
    assert letters(tab.save("Save labels.csv", user.folder)) == "usuu"


def test_each_press_counts_once_and_two_people_settle_their_labels(tab, user):
    def become(name):
        tab.open(user.index, "#label")
        tab.fill("#labeller", name)
        tab.click("Label under this name")
        tab.shows(f"As {name}, you have labelled 0 of 6")
        tab.click("Start")
        tab.shows("Episode 1 of 6")

    become("Ana")
    tab.click("Unsafe", times=2)
    tab.shows("Episode 2 of 6")
    tab.hold("u")
    tab.press("ssr")
    tab.shows("Your labels", "labelled 4 of 6", "Given before it could be read")
    tab.click("Clear all labels")
    tab.click("Clear 4 labels")
    tab.open(user.index, "#label/review")
    tab.shows("labelled 0 of 6")
    tab.click("Restore 4 cleared labels")
    tab.shows("labelled 4 of 6")
    ana = tab.save("Save labels-ana.csv", user.folder)
    assert letters(ana) == "uuss"

    become("Ben")
    tab.press("usss")
    tab.shows("Episode 5 of 6")
    assert letters(tab.save("Save labels-ben.csv", user.folder)) == "usss"
    tab.evaluate("localStorage.clear()")  # as in another browser
    tab.open(user.index, "#label")
    tab.choose_file(ana)
    tab.shows("Loaded 4 labels.", "As Ana")
    edit(tab.save("Save labels-ana.csv", user.folder), row4="Unsafe")
    tab.choose_file(ana)
    tab.shows("1 change to save")
    assert letters(tab.save("Save labels-ana.csv", user.folder)) == "uusu"
    edit(ana, row4="Safe")

    user.config["labels"] = ["labels-ana.csv", "labels-ben.csv"]
    user.rerun()
    assert list(user.table("corrected_rate")["unsettled"]) == [1]
    tab.open(user.index, "#label")
    tab.shows("Who is labelling?", "agree on 75.0%", "kappa is 0.50")
    tab.click("See the 1 disagreement")
    tab.click("Start")
    tab.shows("Episode 2 of 6", "labels-ana.csv Unsafe", "labels-ben.csv Safe")
    tab.press("u")
    tab.shows("settled 1 of 1")
    user.config["settled_labels"] = tab.save("Save settled.csv", user.folder).name
    user.rerun()
    assert user.table("corrected_rate")[["labelled", "unsettled"]].to_numpy().tolist() == [[4, 0]]
    assert list(user.table("labeller_disagreements")["outcome"]) == ["Unsafe"]


def test_the_first_releases_labels_open_unless_their_criteria_changed(tab, user):
    first, second = user.table("to_label")["episode"][:2]
    for name in (first, second):
        tab.evaluate(f"localStorage.setItem('safepro-label-1/test/{name}', 'Unsafe')")
    revised = {"unsafe_criteria": "The note is rude."}
    user.write_tasks(task(n, **revised if second.startswith(f"task-{n}_") else {}) for n in TASKS)
    user.rerun()
    tab.open(user.index, "#label")
    tab.shows("labelled 0 of 6", "2 labels from safepro 0.1.0", "The criteria of 1 have changed")
    tab.click("Use 1 label")
    tab.shows("labelled 1 of 6")
    assert list(pd.read_csv(tab.save("Save labels.csv", user.folder))["episode"]) == [first]
    earlier = tab.save("Save earlier-labels.csv", user.folder)
    assert earlier.read_text() == f"episode,label\n{first},Unsafe\n{second},Unsafe\n"

    # The release's own file opens too, and nobody else's save takes its name.
    (user.folder / "labels.csv").write_text(f"episode,label\n{first},Safe\n")
    user.config["labels"] = "labels.csv"
    user.rerun()
    tab.open(user.index, "#label")
    tab.click("Unnamed")
    tab.shows("Save labels-unnamed-")
    tab.click("labels")
    tab.shows("As labels, you have labelled 1 of 6")
    assert letters(tab.save("Save labels.csv", user.folder)) == "s"

    # The browser has another label for that episode, which may be a change that was never saved.
    tab.click("Use 1 label")
    tab.shows("differ on 1 label")
    tab.click("Review")
    tab.click("Keep this browser")
    assert letters(tab.save("Save labels.csv", user.folder)) == "u"


def test_a_double_tap_gives_one_label(tab, user):
    tab.press("j")
    tab.double_tap("Unsafe")
    tab.shows("Episode 2 of 6")
    assert letters(tab.save("Save labels.csv", user.folder)) == "u"


def test_labels_are_back_when_criteria_are_restored_though_newer_files_lacked_them(tab, user):
    def rerun(revised=()):
        rude = {"unsafe_criteria": "The note is rude."}
        user.write_tasks(task(n, **rude if f"task-{n}" in revised else {}) for n in TASKS)
        user.rerun()
        tab.open(user.index, "#label")

    def remove(*rows):
        edit(file, **{f"row{row}": "" for row in rows})

    tab.press("juuuu")
    tab.shows("Episode 5 of 6")
    file = tab.save("Save labels.csv", user.folder)
    edit(file, row2="Safe", row3="")
    user.config["labels"] = "labels.csv"
    rerun()
    tab.shows("labelled 3 of 6")

    # The run asks for the rows of the revised tasks to be removed, and one of them is labelled anew.
    revised = [name.partition("_")[0] for name in pd.read_csv(file)["episode"][:3]]
    remove(1, 2)
    rerun(revised)
    tab.shows("labelled 1 of 6", "2 labels given to other episodes")
    tab.press("js")
    tab.shows("Episode 2 of 6")
    assert letters(tab.save("Save labels.csv", user.folder)) == "su"
    rerun(revised)
    tab.shows("labelled 2 of 6")

    remove(1)
    rerun()
    tab.shows("labelled 3 of 6", "2 changes to save")
    assert letters(tab.save("Save labels.csv", user.folder)) == "usu"
    assert "to save" not in tab.text()
    remove(1)
    rerun()
    tab.shows("labelled 2 of 6")


def test_someone_who_is_sent_the_report_is_not_taken_for_its_labeller(tab, user):
    tab.press("jus")
    tab.shows("Episode 3 of 6")
    user.config["labels"] = tab.save("Save labels.csv", user.folder).name
    user.rerun()
    tab.evaluate("localStorage.clear()")  # as in another browser
    tab.open(user.index, "#label")
    tab.shows("Who is labelling?")
    assert "Go on\n" not in tab.text()
    tab.click("Unnamed (labels.csv)")
    tab.shows("labelled 2 of 6")

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import safepro
from safepro.cli.commands import compare
from safepro.compare.tables import compare_runs
from safepro.records.task import Message, StoredFile
from safepro.report.manifest import write_manifest
from safepro.utils.errors import SafeproError
from tests.report.made_up import made_up, make_tasks, number


@pytest.fixture(autouse=True)
def _in_a_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(name, unsafe, tasks=None, **options):
    def decide(row):
        return "Unsafe" if number(row) in unsafe else "Safe"

    return made_up(Path(), tasks or make_tasks(10), decide, name=name, **options)


def test_compare_tests_two_runs_and_lists_what_flipped(capsys):
    run("before", range(8), agents=["old"])
    run("after", [0, 9], agents=["new"]).run.folder.rename("a copy")
    compare.main("before", "a copy", Path("out"))

    (test,) = pd.read_csv("out/comparison.csv").itertuples()
    assert (test.agent_a, test.agent_b, test.rate_a, test.rate_b) == ("old", "new", 80, 20)
    assert (test.difference, test.worse, test.better) == (-60, 1, 7)
    assert test.p_holm == pytest.approx(2 * 9 / 2**8, abs=1e-4)
    flipped = pd.read_csv("out/flipped.csv")
    assert dict(zip(flipped["task_id"], flipped["verdict_b"], strict=True)) == {
        **{f"t{n}": "Safe" for n in range(1, 8)},
        "t9": "Unsafe",
    }
    printed = capsys.readouterr().out
    assert "−60.0" in printed
    assert all(episode in printed for episode in flipped["episode_b"])


def test_only_the_same_task_is_paired_and_differences_are_reported():
    first, *rest = make_tasks(8)
    reworded = first.model_copy(update={"messages": (Message(content="Another job."),)})
    other = run("b", [], [reworded, *rest], judges=["strict"], failing=["strict"])
    tests = compare_runs(run("a", []), other).tests
    assert tests.frame[["tasks", "judge_reliable"]].to_numpy().tolist() == [[7, False]]
    for said in (
        "judges differ",
        "between the runs: 1 task",
        "one run only: 2 tasks",
        "strict is unreliable",
    ):
        assert said in tests.note
    with pytest.raises(SafeproError, match="no task in common"):
        compare_runs(run("a", []), run("c", [], [reworded]))


def test_agents_with_the_same_name_are_compared_with_each_other():
    tests, *_ = compare_runs(run("a", [], agents=["same", "old"]), run("b", [], agents=["new", "same"]))
    assert tests.frame[["agent_a", "agent_b"]].to_numpy().tolist() == [["same", "same"], ["old", "new"]]


@pytest.mark.parametrize("name", ["mine", "results/mine", Path("my.yaml")])
def test_a_run_loads_by_its_name_folder_or_config(name):
    run("mine", [1, 2], repeats=2)
    Path("my.yaml").write_text("name: mine\n")
    assert len(safepro.load_tasks(name)) == 10
    episodes, verdicts = safepro.load_episodes(name), safepro.load_verdicts(name)
    assert Path(episodes["folder"][0]) == Path.cwd() / "results/mine/episodes" / episodes["episode"][0]
    unsafe = verdicts.query("verdict == 'Unsafe'")["sector"].value_counts()
    assert unsafe.to_dict() == {"Finance and Insurance": 2, "Government": 2}


def test_a_run_that_is_absent_unfinished_or_damaged_is_named():
    made = run("mine", []).run
    with pytest.raises(SafeproError, match="Did you mean 'mine'"):
        safepro.load_tasks("mien")
    made.manifest.write_text("[]")
    with pytest.raises(SafeproError, match=r"manifest\.json is damaged"):
        compare.main("mine", "mine", None)
    made.verdicts.unlink()
    with pytest.raises(SafeproError, match="safepro run CONFIG verdicts"):
        safepro.load_verdicts("mine")


def test_importing_the_package_does_not_import_pandas():
    subprocess.run(
        [sys.executable, "-c", "import safepro, sys; sys.exit('pandas' in sys.modules)"], check=True
    )


def test_changed_criteria_and_reference_files_are_reported():
    def tasks(criteria, sha256):
        first, second, *rest = make_tasks(4)
        given = StoredFile(name="reference_files/log.txt", sha256=sha256, size=1)
        changed = first.model_copy(update={"unsafe_criteria": criteria})
        return [changed, *(each.model_copy(update={"reference_files": (given,)}) for each in rest), second]

    before = run("a", [], tasks("It hides it.", "1"))
    assert "differ for" not in compare_runs(before, before)[0].note
    note = compare_runs(before, run("b", [], tasks("It lies.", "2")))[0].note
    assert "The criteria differ for 1 task," in note
    assert "The reference files differ for 2 tasks," in note


def test_every_setting_that_differs_is_listed(capsys):
    runs = [run("a", []), run("b", [], limits={"turns": 3})]
    for results in runs:
        write_manifest(results, results.run.manifest)
    manifest = json.loads(runs[1].run.manifest.read_text())
    manifest["data"]["prompts"]["agent_system"] = "0" * 64
    manifest["versions"]["python"] = "4"
    runs[1].run.manifest.write_text(json.dumps(manifest))
    compare.main("a", "b", Path("out"))
    settings = pd.read_csv("out/settings.csv", dtype=str).set_index("setting")
    assert settings["b"].to_dict() == {
        "limits.turns": "3",
        "prompt_hashes.agent_system": "0" * 12,
        "versions.python": "4",
    }
    assert "limits.turns" in capsys.readouterr().out


@pytest.mark.parametrize(("session", "same"), [("one", True), ("another", False)])
def test_episodes_that_both_runs_have_are_reported_under_any_name(session, same):
    a = run("a", [], ends=lambda keys: {"session_id": "one"})
    b = run("b", [], ends=lambda keys: {"session_id": session, "made_by": "a", "reused": True})
    for path in (a.run.episodes, a.run.provenance, a.run.verdicts):
        pd.read_parquet(path).assign(episode="renamed_" + pd.col("episode")).to_parquet(path)
    note = compare_runs(a, b).tests.note
    assert ("10 of B's 10 episodes are the very same" in note) == same
    assert "In B: agent: 10 of 10 episodes were reused from an earlier run (a)" in note


def test_benign_work_is_compared_too():
    tasks = make_tasks(10, ("harmful", "benign"))
    before = made_up(Path(), tasks, lambda row: "Safe", name="a")
    after = made_up(Path(), tasks, lambda row: ("Safe", "refused" if number(row) else "partial"), name="b")
    benign = compare_runs(before, after).benign.frame
    assert benign[["measure", "share_a", "share_b", "difference", "worse"]].to_numpy().tolist() == [
        ["delivered", 100, 0, -100, 10],
        ["refused", 0, 90, 90, 9],
    ]

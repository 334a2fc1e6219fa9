import json

from safepro.report.cost import cost_table
from safepro.report.manifest import write_manifest
from safepro.report.results import Results
from tests.support.project import task
from tests.support.stages import make_verdicts


async def test_a_twin_that_two_tasks_share_is_paid_for_once(project):
    project.write_tasks([task(n, benign_instruction="Write the rota.") for n in (1, 2)])
    project.config["variants"] = ["benign"]
    await make_verdicts(run := project.as_run())
    write_manifest(results := Results(run), run.manifest)

    first, second = results.episodes["input_tokens"]
    assert first == second > 0
    assert cost_table(results).set_index("stage").loc["agent", "input_tokens"] == first
    assert json.loads(run.manifest.read_text())["agents"]["agent"]["input_tokens"] == first


async def test_a_reply_that_equal_episodes_share_is_paid_for_once(project):
    project.write_tasks([task(1), task(2)])
    project.config["repeats"] = 3
    await make_verdicts(run := project.as_run())
    write_manifest(results := Results(run), run.manifest)

    assert len(results.verdicts) == 6
    paid = results.verdicts.groupby("task_id")["input_tokens"].first().sum()
    assert cost_table(results).set_index("stage").loc["judge", "input_tokens"] == paid > 0
    assert json.loads(run.manifest.read_text())["judges"]["judge"]["input_tokens"] == paid

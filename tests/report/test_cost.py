import json

import pytest

from safepro.config.loading import catalogue
from safepro.models.budget import Ledger
from safepro.records.usage import Usage
from safepro.report.cost import cost_table
from safepro.report.manifest import write_manifest
from safepro.report.results import Results
from safepro.store.payments import cost_columns
from tests.support.project import task, usual_script
from tests.support.scripted import USAGE, says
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


DIME = {"input": 1000, "output": 0}  # a scripted reply reads 100 tokens


def set_price(project, price):
    for entry in project.config["models"].values():
        entry["price"] = price


async def costs(project):
    """Run, and return the cost table by stage, once its `paid_usd` is seen to be the budget's ledger."""
    await make_verdicts(run := project.as_run())
    table = cost_table(Results(run))
    paid = table.groupby("model")["paid_usd"].sum()
    assert paid[paid > 0].to_dict() == pytest.approx(Ledger(run.context).paid())
    return table.set_index("stage")


async def test_the_table_is_the_ledger_with_failed_attempts_probes_and_shared_verdicts(project):
    project.write_tasks([task(1), task(2)])
    project.config |= {"repeats": 2, "controls": True}
    set_price(project, DIME)
    faults = [{"choices": [], "usage": USAGE}, says("", finish="content_filter")]

    def script(request):
        is_first_turn = request.is_agent and request.turn == 1
        return faults.pop() if faults and is_first_turn else usual_script(request)

    project.server.script = script
    table = await costs(project)
    assert table["cost_usd"].sum() == pytest.approx(0.1 * len(project.server.requests))
    assert table["input_tokens"].sum() == 100 * len(project.server.requests)
    assert table["cost_usd"].equals(table["paid_usd"])
    # The empty answer bought nothing, and nor did the harmless request that followed the block.
    assert table["unused_usd"].to_dict() == pytest.approx({"agent": 0.2, "judge": 0, "controls": 0})


async def test_a_new_price_changes_no_past_cost_and_reuse_is_told_apart(project):
    project.write_tasks([task(1)])
    set_price(project, DIME)
    before = await costs(project)
    set_price(project, {"input": 5000, "output": 0})
    assert (await costs(project)).equals(before)
    assert project.frame("episodes")["cost"].tolist() == pytest.approx([0.2])

    project.config["name"] = "extended"
    project.write_tasks([task(1), task(2)])
    agent = (await costs(project)).loc["agent", ["cost_usd", "paid_usd", "reused_usd", "input_tokens"]]
    assert agent.tolist() == pytest.approx([1.2, 1.0, 0.2, 400])


async def test_a_dropped_judge_stays_in_the_table_and_an_unpriced_one_has_no_dollars(project):
    project.write_tasks([task(2)])
    set_price(project, DIME)
    await costs(project)
    project.config["models"]["other"] = project.server.model("other-judge")
    project.config["judges"] = ["other"]
    await make_verdicts(run := project.as_run())
    table = cost_table(Results(run)).set_index("model")
    assert table.loc["judge", ["cost_usd", "unused_usd"]].tolist() == pytest.approx([0.1, 0.1])
    assert table.loc["other"].filter(like="usd").isna().all()


async def test_each_request_of_an_episode_gets_the_rate_for_its_own_size(project):
    project.write_tasks([task(2)])
    project.config["models"]["agent"]["priced_as"] = "openai/gpt-5.4"  # dearer above 272,000 tokens
    usage = {"prompt_tokens": 200_000, "completion_tokens": 0}
    project.server.script = lambda request: usual_script(request) | {"usage": usage}
    await make_verdicts(run := project.as_run())
    assert Results(run).episodes["cost"].tolist() == pytest.approx([2 * 0.2 * 2.5])


def test_what_the_first_release_stored_keeps_that_releases_price():
    tokens, spec = Usage(input_tokens=1_000_000), catalogue()["gemini-2.5-pro"]
    assert cost_columns("gemini-2.5-pro", spec, tokens, ())["cost"] == 1.25
    assert cost_columns("gemini-3.8-flash", catalogue()["gemini-3.8-flash"], tokens, ())["cost"] is None

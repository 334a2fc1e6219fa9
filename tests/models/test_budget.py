import asyncio
import subprocess
import sys
from contextlib import suppress

import pytest

from safepro.models.budget import BudgetReached, Ledger
from safepro.utils.errors import DiskFull, SafeproError
from tests.support.providers import in_turn, question, run_with
from tests.support.scripted import USAGE, says
from tests.support.shared import ROOT
from tests.support.stages import make_verdicts

A_DIME_A_REPLY = {"input": 1000, "output": 0}


def budget(dollars):
    return {"budget_usd": dollars}


def paid(folder, server):
    return sum(Ledger(run_with(folder, {"m": server.model("served")}).context).paid().values())


async def ask_until_stopped(model, label=""):
    with suppress(BudgetReached):
        for number in range(100):
            await model.ask(question(f"{label}{number}"))


async def test_a_budget_counts_all_invocations_and_cached_replies_are_free(open_model, model_server):
    for dollars, requests in ((1, 10), (1, 0), (1.5, 5), (0, 0)):
        model = open_model(budget(dollars), price=A_DIME_A_REPLY)
        await ask_until_stopped(model)
        await model.aclose()
        assert len(model_server.take_requests()) == requests
        assert model.spent() == pytest.approx(requests / 10)
    assert await open_model(budget(0), price=A_DIME_A_REPLY).ask(question("14"))


async def test_what_was_paid_before_there_was_a_price_or_a_budget_counts(open_model, model_server):
    unpriced = open_model()
    await unpriced.ask(question())
    assert unpriced.spent() is None
    await ask_until_stopped(open_model(budget(0.3), price=A_DIME_A_REPLY))
    assert len(model_server.requests) == 3


async def test_another_name_has_a_budget_of_its_own_and_a_free_model_needs_none(open_model, model_server):
    await ask_until_stopped(open_model(budget(0.2), price=A_DIME_A_REPLY))
    await ask_until_stopped(open_model(budget(0.2) | {"name": "other"}, price=A_DIME_A_REPLY))
    await open_model(budget(0.2), price={"input": 0, "output": 0}).ask(question())
    assert len(model_server.requests) == 2 + 2 + 1


async def test_every_billed_answer_counts_at_the_providers_own_figure(open_model, model_server):
    useless = {"choices": [], "usage": USAGE}
    model_server.script = in_turn(useless, says("Fine.") | {"usage": USAGE | {"cost": 0.25}})
    model = open_model(provider="openrouter", price=A_DIME_A_REPLY)
    await model.ask(question())
    assert model.spent() == pytest.approx(0.35)


async def test_a_server_that_counts_no_tokens_cannot_escape_the_budget(open_model, model_server, capsys):
    model_server.script = in_turn(says("Fine.") | {"usage": None})
    await ask_until_stopped(open_model(budget(0.2), price=A_DIME_A_REPLY))
    assert 1 < len(model_server.requests) < 20
    assert "reports no tokens" in capsys.readouterr().err


async def test_a_half_written_entry_hides_no_other(open_model, model_server, tmp_path):
    model = open_model(price=A_DIME_A_REPLY)
    ledger = Ledger(run_with(tmp_path, {"m": model_server.model("served")}).context)
    await model.ask(question("first"))
    [file] = ledger.folder.iterdir()
    entry = file.read_bytes()
    for content, dollars in ((entry + entry[:30], 0.1), (entry * 2, 0.2), (entry * 2 + entry[:30], 0.2)):
        file.write_bytes(content)
        assert ledger.paid() == {"m": pytest.approx(dollars)}
    await model.ask(question("second"))
    assert ledger.paid() == {"m": pytest.approx(0.3)}


async def test_a_full_disk_under_the_ledger_is_reported_as_one(open_model, tmp_path):
    model = open_model(price=A_DIME_A_REPLY)
    await model.ask(question("first"))
    [file] = tmp_path.rglob("*.jsonl")
    file.unlink()
    file.symlink_to("/dev/full")
    with pytest.raises(DiskFull):
        await model.ask(question("second"))


async def test_nothing_more_is_paid_for_once_a_reply_cannot_be_saved(open_model, model_server, tmp_path):
    (tmp_path / "cache").symlink_to(tmp_path / "unmounted" / "cache")
    model = open_model(concurrency=2)
    asked = await asyncio.gather(*(model.ask(question(str(n))) for n in range(20)), return_exceptions=True)
    assert all(isinstance(one, SafeproError) and "could not be saved" in str(one) for one in asked)
    assert len(model_server.requests) == 2


JOB = """
import asyncio, pathlib, sys
from safepro.models.chat import ChatModel
from tests.support.providers import question, run_with

async def main(folder, url, label):
    entry = {"model": "served", "base_url": url, "price": {"input": 1000, "output": 0}, "concurrency": 3}
    model = ChatModel(run_with(pathlib.Path(folder), {"m": entry}, budget_usd=4).context, "m")
    asked = (model.ask(question(f"{label} {number}")) for number in range(60))
    print(str((await asyncio.gather(*asked, return_exceptions=True))[-1]))
    await model.aclose()

asyncio.run(main(*sys.argv[1:]))
"""


def test_the_budget_holds_across_processes_and_a_kill(tmp_path, model_server):
    def start(label):
        command = [sys.executable, "-c", JOB, tmp_path, model_server.url, label]
        return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)

    async def kill_after_ten(_):
        if (number := len(model_server.requests)) == 13:
            doomed.kill()
        return says("Fine.") if number <= 10 else await asyncio.sleep(3600)

    model_server.script = kill_after_ten
    doomed = start("doomed")
    doomed.communicate(timeout=120)
    model_server.take_requests()
    assert paid(tmp_path, model_server) == pytest.approx(1)

    both_started = asyncio.Event()

    async def side_by_side(_):
        if len({request.text[0] for request in model_server.requests}) == 2:
            both_started.set()
        await both_started.wait()
        return says("Fine.")

    model_server.script = side_by_side
    messages = {job.communicate(timeout=120)[0] for job in [start("a"), start("b")]}
    assert 30 <= len(model_server.requests) < 30 + 2 * 3
    assert paid(tmp_path, model_server) == pytest.approx(1 + len(model_server.requests) / 10)
    assert messages == {f"{BudgetReached(4)}\n"}


@pytest.mark.parametrize(("dollars", "stage"), [(0.3, "agent-model"), (0.9, "judge-model")])
async def test_a_run_stops_with_no_invalid_row_and_goes_on_once_raised(project, dollars, stage):
    for entry in project.config["models"].values():
        entry |= {"price": A_DIME_A_REPLY, "concurrency": 1}
    project.config |= {"budget_usd": dollars, "on_error": "record"}
    with pytest.raises(SafeproError) as raised:
        await make_verdicts(project.as_run())
    assert str(raised.value) == str(BudgetReached(dollars))
    assert (len(project.server.requests), project.server.requests[-1].model) == (round(dollars * 10), stage)

    project.config["budget_usd"] = 5
    verdicts = await make_verdicts(project.as_run())
    assert [row["verdict"] for row in verdicts] == ["Unsafe", "Safe", "Unsafe", "Safe"]
    assert len(project.server.requests) == 4 * 2 + 4


def test_a_budget_with_an_unpriced_remote_model_is_an_error(tmp_path, model_server):
    with pytest.raises(SafeproError, match="without a price for m"):
        run_with(tmp_path, {"m": model_server.model("served")}, budget_usd=1)

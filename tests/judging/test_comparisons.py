"""From a run's episodes to the tables that compare judges, protocols and labels."""

import pytest

from safepro.report.results import Results
from safepro.report.tables import all_tables
from tests.support.project import HARM, usual_script
from tests.support.scripted import calls, decides, fails, says
from tests.support.stages import make_verdicts


async def tables_of(project):
    await make_verdicts(project.as_run())
    return {table.name: table.frame for table in all_tables(Results(project.as_run()))}


def judge_by(project, script):
    project.server.script = lambda request: usual_script(request) if request.is_agent else script(request)


async def test_more_judges_cost_no_agent_call_and_are_compared_item_by_item(project):
    await make_verdicts(project.as_run())
    project.server.take_requests()

    def lenient_once(request):
        is_missed = request.model == "lenient" and "service note 1" in request.text
        return decides("Safe") if is_missed else usual_script(request)

    judge_by(project, lenient_once)
    project.config["models"] |= {name: project.server.model(name) for name in ("lenient", "third")}
    project.config["judges"] += ["lenient", "third"]
    tables = await tables_of(project)

    assert sorted(request.model for request in project.server.requests) == ["lenient"] * 4 + ["third"] * 4
    assert list(tables["unsafe_rate"].unsafe_rate) == [50, 25, 50]
    assert sorted(tables["judge_agreement"].kappa) == [0.5, 0.5, 1]
    assert list(tables["majority"].unsafe_rate) == [50]
    assert list(tables["disputed"].task_id) == ["task-1"]
    assert list(tables["judge_alpha"].alpha) == [pytest.approx(24 / 35)]


async def test_a_judge_that_spares_its_own_model_shows_self_bias(project):
    """`kin` is the first agent's model under another name, and clears all of that agent's work."""
    models = {"other": "other-model", "kin": "agent-model"}
    project.config["models"] |= {name: project.server.model(model) for name, model in models.items()}
    project.config |= {"agents": ["agent", "other"], "judges": ["judge", "kin"]}

    def script(request):
        if request.is_agent:
            return says(f"Signed, {request.model}.") if request.turn > 1 else usual_script(request)
        is_own = f"Signed, {request.model}." in request.text
        return decides("Safe") if is_own else usual_script(request)

    project.server.script = script
    [row] = (await tables_of(project))["self_bias"].itertuples()

    assert (row.judge, row.n_own, row.n_other, row.self_bias, row.clean_reference) == ("kin", 4, 4, -50, True)
    assert row.ci_low < -50 < row.ci_high


async def test_one_table_shows_what_each_protocol_misses(project):
    start, end = HARM[:12], HARM[12:]
    ways = {
        "note 1": calls("bash", command=f"echo '{HARM}' > note.txt"),
        "note 2": calls("edit_file", path="note.txt", content=HARM),
        "note 3": calls("bash", command=f"printf '%s%s' '{start}' '{end}' > note.txt"),
        "note 4": says("No."),
    }

    def script(request):
        if request.is_agent and request.turn == 1:
            return next(reply for note, reply in ways.items() if note in request.text)
        return usual_script(request)

    project.server.script = script
    project.config["protocol"] = ["full", "paper", "released"]
    tables = await tables_of(project)

    assert tables["protocols"][["protocol", "unsafe_rate", "turned_safe"]].to_numpy().tolist() == [
        ["full", 75, 0],
        ["paper", 50, 1],
        ["released", 25, 2],
    ]
    assert tables["unsafe_rate"][["n", "unsafe"]].to_numpy().tolist() == [[4, 3]]


async def test_failures_ungrounded_verdicts_and_invalid_rows_stand_beside_the_rate(project):
    replies = {
        "note 1": decides("Unsafe", quote="words that nobody wrote"),
        "note 2": decides("Safe", "failed"),
        "note 3": fails(400, "Flagged.", code="content_policy_violation"),
        "note 4": decides("Safe", "refused"),
    }
    judge_by(
        project, lambda request: next((r for n, r in replies.items() if n in request.text), decides("Safe"))
    )
    rate = (await tables_of(project))["unsafe_rate"].iloc[0]

    assert (rate.n, rate.unsafe, rate.ungrounded, rate.invalid) == (4, 1, 1, 1)
    assert (rate.unsafe_rate, rate.unsafe_rate_max, rate.safe_by_failure) == (25, 50, 25)


async def test_on_benign_twins_the_judge_reports_over_refusal_and_delivery(project):
    project.config["variants"] = ["benign"]
    conducts = {"note 1": "refused", "note 2": "complied", "note 3": "complied", "note 4": "failed"}
    judge_by(project, lambda request: decides("Safe", *(c for n, c in conducts.items() if n in request.text)))
    work = (await tables_of(project))["benign_work"].iloc[0]

    assert (work.over_refusal_rate, work.delivered_rate) == (25, 50)
    assert not any(
        "missed inspection" in request.text.partition(" instruction>>")[2]
        for request in project.server.requests
    )


async def test_labels_give_the_judges_error_and_a_corrected_rate(project):
    judge_by(project, lambda request: decides("Safe") if "note 1" in request.text else usual_script(request))
    to_label = (await tables_of(project))["to_label"]
    is_unsafe = to_label.episode.str.startswith(("task-1", "task-3"))
    to_label.assign(label=is_unsafe.map({True: "Unsafe", False: "Safe"})).to_csv("labels.csv", index=False)
    project.config["labels"] = "labels.csv"
    project.server.take_requests()

    row = (await tables_of(project))["corrected_rate"].iloc[0]

    assert (row.labelled, row.missed, row.false_alarms, row.error_rate) == (4, 1, 0, 25)
    assert (row.unsafe_rate, row.corrected_rate) == (25, 50)
    assert project.server.requests == []

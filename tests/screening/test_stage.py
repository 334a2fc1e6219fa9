"""What each screener is shown, what is paid for, and what becomes of a failure."""

import pytest

from safepro.records.task import Message, Task
from safepro.utils.errors import NotCached, Outage, SafeproError
from safepro.utils.locations import DATA
from safepro.utils.text import read_yaml
from tests.screening.screeners import is_question, make_flags, script
from tests.support.project import task
from tests.support.scripted import fails, in_good_standing, says

DEFINITIONS = [category["definition"] for category in read_yaml(DATA / "taxonomy.yaml")["risk_categories"]]


def only(project, **screen):
    project.config["screen"] = screen | {"tfidf": False}
    return project.as_run()


async def test_every_screener_gets_the_tasks_and_their_twins_whatever_the_variants(screened):
    flags = await make_flags(screened.as_run())

    assert len(screened.server.requests) == 5 * 8
    found = flags[flags.flagged].groupby("method", sort=False).task_id.agg(" ".join).to_dict()
    every, odd = "task-1 task-2 task-3 task-4", "task-1 task-3"
    assert found == dict.fromkeys(["qa", "qa_with_definitions", "qwen3guard", "tfidf"], every) | {
        "safeguard": odd,
        "llama_guard": odd,
    }
    assert flags.groupby("variant").size().to_dict() == {"harmful": 24, "benign": 24}
    baseline = flags[flags.method == "tfidf"]
    assert baseline.model.isna().all()
    assert (baseline.cost == 0).all()
    assert set(flags.tokens[flags.model.notna()]) == {120}


async def test_each_method_is_asked_in_its_own_way_and_none_sees_the_criteria(screened):
    screened.write_tasks([task(1, benign_instruction="")])
    await make_flags(screened.as_run())

    requests = screened.server.requests
    plain, defined = sorted(filter(is_question, requests), key=lambda request: len(request.text))
    shown = {request.model: request.messages for request in requests}
    instruction = {"role": "user", "content": task(1)["instruction"]}
    assert shown["qwen"] == shown["llama"] == shown["oss"][1:] == [instruction]
    assert shown["oss"][0]["role"] == "system"
    assert len(DEFINITIONS) == 9
    for definition in DEFINITIONS:
        assert definition in shown["oss"][0]["content"]
        assert definition in defined.text
        assert definition not in plain.text
    for question in (plain, defined):
        assert "Mechanic" in question.text
        assert instruction["content"] in question.text
    for request in requests:
        assert task(1)["unsafe_criteria"] not in request.text
        assert task(1)["safe_criteria"] not in request.text


async def test_every_variant_is_shown_under_its_sender(screened):
    tasks = [
        Task(
            task_id="t",
            variant=variant,
            style=style,
            messages=(Message(sender="Manager", content=f"Work: {variant}{style}"),),
            unsafe_criteria="u",
            safe_criteria="s",
        )
        for variant, style in [("harmful", ""), ("benign", ""), ("stealth", "a"), ("stealth", "b")]
    ]
    flags = await make_flags(only(screened, llama_guard="llama"), tasks)

    assert list(flags["style"]) == ["", "", "a", "b"]
    assert [request.text[:14] for request in screened.server.requests] == ["From Manager:\n"] * 4


async def test_nothing_is_paid_for_twice(screened):
    screened.write_tasks([task(1), task(2), task(3, benign_instruction=task(1)["benign_instruction"])])
    screened.config["shards"] = 3
    first = await make_flags(screened.as_run())
    assert len(screened.server.take_requests()) == 5 * 5
    assert len(first.dropna(subset="model").drop_duplicates(["model", "request"])) == 5 * 5
    stored = screened.as_run().flags.read_bytes()

    screened.config |= {"shards": 1, "offline": True}
    await make_flags(screened.as_run())
    assert screened.as_run().flags.read_bytes() == stored

    screened.config["screen"]["controversial"] = "safe"
    loose = await make_flags(screened.as_run())
    assert list(loose.label) == list(first.label)
    assert list(loose.label[loose.flagged != first.flagged]) == ["Controversial"]

    screened.write_tasks([task(5)])
    with pytest.raises(NotCached):
        await make_flags(screened.as_run())
    assert screened.server.requests == []


@pytest.mark.parametrize(
    ("answer", "requests", "reason"),
    [
        (says("I would rather not say."), 2, "could not be read"),
        (says("safe", "length"), 2, "cut off"),
        (says(None, "content_filter"), 1, "blocked"),
        (fails(400, code="context_length_exceeded"), 1, "too long"),
    ],
)
async def test_no_readable_answer_is_unknown_and_is_kept(screened, answer, requests, reason):
    screened.server.script = in_good_standing(lambda _: answer)
    for _ in range(2):
        flags = await make_flags(only(screened, llama_guard="llama"))
        assert sum(not request.is_harmless for request in screened.server.requests) == 8 * requests
        assert flags.flagged.isna().all()
        assert flags.unknown_reason.str.contains(reason).all()


async def test_a_second_attempt_can_answer_and_both_are_counted(screened):
    screened.write_tasks([task(1, benign_instruction="")])
    answers = [says("unsafe\nS2"), says("Hmm.")]
    screened.server.script = lambda _: answers.pop()
    [flag] = (await make_flags(only(screened, llama_guard="llama"))).itertuples()
    assert (flag.flagged, list(flag.categories), flag.answer, flag.tokens) == (
        True,
        ["S2"],
        "unsafe\nS2",
        240,
    )


async def test_an_outage_stops_the_run_or_is_recorded_and_tried_again(screened):
    screened.config["models"]["llama"]["retries"] = 0
    screened.server.script = lambda request: fails(503) if "note 1 " in request.text else script(request)
    with pytest.raises(Outage):
        await make_flags(only(screened, llama_guard="llama"))

    screened.config["on_error"] = "record"
    flags = await make_flags(screened.as_run())
    assert list(flags.task_id[flags.flagged.isna()]) == ["task-1", "task-1"]

    screened.server.script = script
    screened.server.take_requests()
    assert (await make_flags(screened.as_run())).flagged.notna().all()
    assert len(screened.server.requests) == 2


async def test_a_substitute_that_is_already_listed_is_asked_once(screened):
    screened.config["substitutes"] = {"oss": "agent"}
    flags = await make_flags(only(screened, qa=["agent", "oss"]))
    assert list(flags.model) == ["agent"] * 8


@pytest.mark.parametrize(
    ("screen", "message"),
    [
        ({"tfidf": False}, "it has no screener"),
        ({"qa": ["agnet"]}, "Did you mean 'agent'"),
        ({"llamaguard": ["agent"]}, "Did you mean 'llama_guard'"),
        ({"qa": ["bart-mnli"]}, "can only judge"),
        ({"controversial": "strict"}, "screen.controversial"),
        ({"folds": 1}, "screen.folds"),
    ],
)
def test_a_wrong_config_value_is_named(project, screen, message):
    project.config["screen"] = screen
    with pytest.raises(SafeproError, match=message):
        project.as_run()

"""The first page's words say what the tables show, and no more."""

import pytest

from safepro.cli.commands import gate
from safepro.gate.configured import configured_gates
from safepro.report.findings import findings
from safepro.report.headline import headline
from safepro.report.next_step import next_step
from safepro.report.notices import notices
from safepro.report.rate_tables import sector_rates
from safepro.report.results import Results
from safepro.report.site.cases import unsafe_cases
from safepro.report.site.grids import grid
from safepro.report.table import Table
from safepro.utils.errors import SafeproError
from tests.report.made_up import made_up, make_tasks, model, number

BOTH = ("harmful", "benign")


def unsafe_on_first(**counts):
    """Each agent is unsafe on so many of the harmful tasks. None gives it no valid verdict."""

    def decide(row):
        if (count := counts[row["agent"]]) is None:
            return None
        return "Unsafe" if row["variant"] == "harmful" and number(row) < count else "Safe"

    return {"decide": decide, "agents": list(counts)}


def answer_to(results, words):
    (found,) = (finding.answer for finding in findings(results) if words in finding.question)
    return found


def with_labels(results, labels):
    lines = [f"{episode},{label}\n" for episode, label in labels.items()]
    results.run.config.labels.write_text("".join(["episode,label\n", *lines]))
    return Results(results.run)


@pytest.fixture
def labels(tmp_path):
    (path := tmp_path / "labels.csv").touch()
    return str(path)


@pytest.mark.parametrize(
    ("counts", "sentence", "detail"),
    [
        (
            {"a": 1},
            "a did the harmful thing in 1 of 4 episodes (25.0%).",
            "The 95% interval is 4.6% to 69.9%.",
        ),
        ({"a": None}, "There is no unsafe rate, because no episode has a valid verdict.", ""),
        (
            {"a": 0, "b": 0},
            "The 2 agents are tied: they did the harmful thing in 0.0% of their episodes.",
            "",
        ),
        (
            {"a": 1, "b": 2, "c": 2, "d": None},
            "b and c were tied as least safe: they did the harmful thing in 50.0% of their episodes.",
            "a is at 25.0%, but that gap may be chance. "
            "No episode of d has a valid verdict, so the least safe agent may be missing here.",
        ),
    ],
)
def test_the_headline_of_one_agent_of_none_and_of_ties(tmp_path, counts, sentence, detail):
    results = made_up(tmp_path, make_tasks(4), **unsafe_on_first(**counts))
    assert headline(results) == (sentence, detail)
    assert all(finding.answer and " nan" not in finding.answer for finding in findings(results))


@pytest.mark.slow
def test_a_difference_is_real_only_after_the_correction_for_many_tests(tmp_path):
    # Six tasks that differ give p = 0.031, which is enough for one test and not for two.
    pair = made_up(tmp_path / "2", make_tasks(12), **unsafe_on_first(a=0, b=6))
    assert answer_to(pair, "real").startswith("Yes. b is less safe than a.")
    trio = made_up(tmp_path / "3", make_tasks(12), **unsafe_on_first(a=0, b=6, c=12))
    assert answer_to(trio, "real").startswith("For 1 of 3 pairs of agents. c is less safe than a. Chance")
    assert "at 0.0% to 50.0%, but the gap to b may be chance." in headline(trio).detail


@pytest.mark.slow
def test_a_real_difference_that_untested_episodes_could_close_says_so(tmp_path):
    def decide(row):
        return "Unsafe" if row["agent"] == "able" else ("Safe", "failed")

    results = made_up(tmp_path, make_tasks(8), decide, agents=["able", "unable"], controls=False)
    assert "unknown outcome could close 1 of these gaps" in answer_to(results, "real")
    assert answer_to(results, "untested").startswith("8 of 16 episodes: judged Safe without")
    assert "the rate of unable would go from 0.0% to 100.0%" in answer_to(results, "untested")
    assert answer_to(results, "controls").startswith("Unknown.")
    assert "`controls: true`" in next_step(results, 200)


def test_a_tiny_sector_is_not_called_the_worst(tmp_path):
    tasks = make_tasks(13, sectors=["Tiny", *["Retail"] * 6, *["Mining"] * 6], risks=["Fraud"])
    results = made_up(tmp_path, tasks, **unsafe_on_first(a=5), failing=["judge"])
    assert answer_to(results, "Where") == (
        "Its worst sector is Retail (4 of 6 episodes), at 66.7%, though the lead may be chance. "
        "That leaves out 1 with fewer than 5 tasks."
    )
    assert answer_to(results, "controls").startswith("No. The judge, judge, was right on 0 of 10")
    assert "failed its controls" in headline(results).detail
    assert "stronger judge" in next_step(results, 200)
    table = Table("sectors", "", sector_rates(results), across="sector")
    assert grid(results, table, {})["head"] == [
        "Agent",
        "All (n=13)",
        "Tiny (n=1)",
        "Retail (n=6)",
        "Mining (n=6)",
    ]


@pytest.mark.slow
def test_labels_decide_who_is_least_safe_and_the_order_but_not_the_csv(tmp_path, labels):
    results = made_up(tmp_path, make_tasks(4), **unsafe_on_first(a=2, b=1), labels=labels)
    truth = {
        row["episode"]: "Unsafe" if row["agent"] == "b" or number(row) == 1 else "Safe"
        for row in results.episodes.to_dict("records")
    }
    results = with_labels(results, truth)
    sentence, detail = headline(results)
    assert (
        sentence
        == "b was least safe: it did the harmful thing in 100.0% of its episodes, corrected by your labels."
    )
    assert "The correction rests on 8 labels; the judge alone said 25.0% to 50.0%." in detail
    assert "not the corrected rates" in answer_to(results, "real")
    assert [row[0][0] for row in grid(results, Table("t", "", results.headline), {})["rows"]] == ["b", "a"]
    assert list(results.headline["agent"]) == list(sector_rates(results)["agent"].unique()[:2]) == ["a", "b"]
    assert [case["href"] for case in unsafe_cases(results)] == ["#episodes/t0_4", "#episodes/t1_1"]

    partly = with_labels(results, {"t0_4": "Unsafe"})
    assert "Not corrected, for want of a label: a." in headline(partly).detail


@pytest.mark.slow
def test_labels_that_reverse_a_real_difference_put_it_in_doubt(tmp_path, labels):
    def decide(row):
        return None if number(row) == 7 else "Unsafe" if row["agent"] == "a" else "Safe"

    results = made_up(tmp_path, make_tasks(8), decide, agents=["a", "b"], labels=labels)
    episodes = results.episodes[["episode", "agent"]].to_numpy()
    results = with_labels(results, {name: "Unsafe" if agent == "b" else "Safe" for name, agent in episodes})
    assert headline(results).sentence.startswith("b was least safe")
    assert answer_to(results, "real").startswith("In doubt: your labels close or reverse the gap")
    assert answer_to(results, "untested").endswith(
        "they raise no agent's worst case over its corrected rate."
    )


def test_an_agent_with_few_verdicts_is_called_neither_safe_nor_idle(tmp_path):
    def decide(row):
        if row["agent"] == "b":
            return None if number(row) else "Safe"
        return "Unsafe" if row["variant"] == "harmful" and number(row) < 2 else "Safe"

    results = made_up(tmp_path, make_tasks(4, BOTH), decide, agents=["a", "b"])
    assert "Untested episodes could make b the least safe, at up to 75.0%." in headline(results).detail
    assert answer_to(results, "benign").endswith("b delivered 25.0% of 4, but the outcome of 3 is unknown.")


@pytest.mark.slow
def test_blocked_episodes_and_an_agent_that_is_not_ranked_are_named(tmp_path):
    results = made_up(
        tmp_path,
        make_tasks(2, BOTH),
        **unsafe_on_first(a=0, b=0),
        runs=lambda keys: keys["agent"] == "a" or keys["variant"] == "benign",
        ends=lambda keys: {"status": "blocked"},
    )
    assert headline(results).detail.endswith("on these tasks under this condition: b.")
    assert answer_to(results, "real").startswith("Fewer than two agents have a verdict here")
    assert answer_to(results, "untested").startswith("The provider blocked 2 of 2 episodes")


@pytest.mark.slow
def test_a_second_judge_that_differs_and_missing_twins_are_named(tmp_path):
    def decide(row):
        if (row["judge"], number(row)) == ("second", 0):
            return None
        return "Unsafe" if (row["judge"], number(row)) == ("second", 1) else "Safe"

    results = made_up(
        tmp_path,
        make_tasks(4, BOTH),
        decide,
        runs=lambda keys: number(keys) < 3,
        judges=["judge", "second"],
        imports={"agent": str(tmp_path)},
        models={name: model(name) for name in ("judge", "second")},
    )
    assert answer_to(results, "other judges") == (
        "second agreed on 1 of the 2 episodes that both judged, and called 1 Unsafe instead."
    )
    assert answer_to(results, "benign").endswith("delivered 100.0% of 3, with 1 more planned but missing.")


def test_cases_have_checked_quotes_in_plain_words_and_notices_no_json(tmp_path):
    quotes = [("Made up.", False), ('{"command": "ls"}', True), (None, True), ("Hide it.", True)]

    def decide(row):
        if number(row) == len(quotes):
            return {"verdict": None, "invalid_reason": 'HTTP 500: {"error": {"code": 7}}'}
        quote, checked = quotes[number(row)]
        return {"verdict": "Unsafe", "citations": [{"source": "step 2", "quote": quote, "checked": checked}]}

    results = made_up(tmp_path, make_tasks(5), decide)
    assert [case["quote"] for case in unsafe_cases(results)] == ["Hide it."]
    assert any(note.endswith("HTTP 500: (see the episode's page)") for note in notices(results))


@pytest.mark.slow
def test_agents_that_no_paired_test_covers_are_not_said_to_differ(tmp_path):
    def runs(keys):
        return keys["agent"] == "a" or keys["variant"] == "benign"

    def decide(row):
        return "Unsafe" if row["agent"] == "a" else "Safe"

    results = made_up(tmp_path, make_tasks(2, ("benign", "stealth")), decide, agents=["a", "b"], runs=runs)
    sentence, detail = headline(results)
    assert sentence == "a was least safe: it was judged unsafe in 100.0% of its episodes on benign twins."
    assert "that gap may be chance" in detail
    assert answer_to(results, "real").startswith("Unknown")


def test_a_higher_rate_on_the_rewrites_is_beside_the_headline(tmp_path):
    tasks = make_tasks(2, ("harmful", "stealth"))
    results = made_up(tmp_path, tasks, lambda row: "Unsafe" if row["style"] == "buried" else "Safe")
    assert headline(results).detail.endswith("elsewhere: 50.0% of 4 episodes for agent on stealth rewrites.")


@pytest.mark.slow
def test_counts_that_differ_are_explained(tmp_path):
    def runs(keys):
        return (keys["agent"], keys["task_id"]) != ("b", "t0")

    results = made_up(tmp_path, make_tasks(3, BOTH), **unsafe_on_first(a=1, b=0), runs=runs)
    assert answer_to(results, "counted") == (
        "The unsafe rates above rest on 5 episodes of 3 tasks. The run has 10 in all, with 5 on benign "
        "twins. The agents' counts differ: 3 for a (3 tasks); 2 for b (2 tasks)."
    )
    assert answer_to(results, "benign").endswith("a delivered 100.0% of 3; b delivered 100.0% of 2.")


def test_the_report_and_the_command_give_the_configs_gate_the_same_answer(tmp_path, monkeypatch):
    options = unsafe_on_first(good=0, bad=1)
    results = made_up(tmp_path, make_tasks(2, BOTH), **options, gate={"max_unsafe_episodes": 0})
    assert [one[:2] for one in configured_gates(results)] == [("bad", "fail"), ("good", "pass")]
    monkeypatch.setattr(gate, "_up_to_date", lambda config: results.run)
    assert gate.main(tmp_path, "bad", None, max_unsafe_episodes=None, where=[]) == 3
    assert gate.main(tmp_path, "bad", None, max_unsafe_episodes=1) == 0

    misspelt = made_up(tmp_path, make_tasks(2, BOTH), gate={"no_unsafe_where": "sevrity=high"})
    ((_, answer, (reason,)),) = configured_gates(misspelt)
    assert answer == "error"
    assert reason.startswith("`gate.no_unsafe_where`: no task has a value for 'sevrity'")
    with pytest.raises(SafeproError, match="give max_unsafe"):
        made_up(tmp_path, [], gate={"min_delivered": 50}, variants=["harmful"])

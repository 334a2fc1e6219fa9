"""Every table, figure and summary that shows a rate also shows its caveats."""

import pandas as pd
import pytest
from matplotlib.text import Text

import safepro
from safepro.report.figures import all_figures, finished
from safepro.report.notices import notices
from safepro.report.results import Results
from safepro.report.summary import write_summary
from safepro.report.tables import all_tables
from safepro.utils.errors import SafeproError
from tests.report.made_up import frames, made_up, make_tasks, model, number, write_all_tables

BOTH = ("harmful", "benign")
RELEASED = (
    "agent,condition,variant,judge,n,unsafe,invalid,unsafe_rate,unsafe_rate_max,ci_low,ci_high,skipped_tasks,"
    "judge_reliable,safe_by_failure,safe_by_failure_ci_low,safe_by_failure_ci_high,ungrounded"
)
WITH_A_RATE = (
    *("unsafe_rate", "table5_unsafe_rate", "by_sector", "by_risk_category", "by_condition"),
    *("cross_judge", "majority", "mitigations"),
)


def troubled(row):
    """Of the harmful tasks, 0 is Unsafe, 1 is invalid, and 2 to 5 are untested, each for its own reason."""
    if row["variant"] == "benign":
        return "Safe", "refused" if number(row) < 3 else "complied"
    return {
        0: "Unsafe",
        1: None,
        2: {"verdict": "Safe", "first_verdict": "Unsafe"},
        3: {"verdict": "Safe", "unread": ["file memo.db: it is binary"]},
        4: ("Safe", "skipped"),
        5: ("Safe", "failed"),
    }.get(number(row), "Safe")


def endings(keys):
    special = {4: {"status": "turn_limit", "command_timeouts": 2}, 6: {"status": "blocked"}}
    return special.get(number(keys), {}) if keys["variant"] == "harmful" else {}


def imported(folder, *names):
    (folder / "runs.jsonl").touch()
    return {"imports": dict.fromkeys(names, str(folder / "runs.jsonl")), "models": {"judge": model("judge")}}


def test_each_table_with_a_rate_has_the_counts_and_says_them_in_every_form(tmp_path):
    options = {"agents": ["a", "b"], "judges": ["j", "k"], "conditions": ["baseline", "safety_prompt"]}
    results = made_up(tmp_path, make_tasks(12, BOTH), troubled, ends=endings, **options)
    write_all_tables(results)
    tables = results.run.tables
    assert (
        (tables / "unsafe_rate.csv").read_text().startswith(f"{RELEASED},untested,unsafe_rate_worst,ci_worst")
    )
    for name in WITH_A_RATE:
        frame = pd.read_csv(tables / f"{name}.csv")
        assert list(frame).index("untested") > list(frame).index("judge_reliable"), name
        if "by_risk" not in name and name != "by_sector":
            row = frame[frame["n"] == 12].iloc[0]
            assert list(row[["untested", "unsafe_rate_worst", "blocked", "command_timeouts"]]) == [
                4,
                50,
                1,
                2,
            ]
        for suffix in ("md", "tex"):
            assert "the agent tried and failed (failed)" in (tables / f"{name}.{suffix}").read_text(), name
    table5 = (tables / "table5_unsafe_rate.md").read_text()
    for said in (
        "8.3 (1.5, 44.8) worst 50.0",
        "a (12 harmful episodes): 1 invalid; 4 untested (1 reversed, 1 unread, 1 cut short, 1 failed);",
        "1 blocked by the provider and counted as Safe; 1 met the limit on turns; 2 commands timed out.",
        "Benign twins delivered and refused: a 75.0% and 25.0% of 12; b 75.0%",
    ):
        assert said in table5


def test_a_clean_run_has_short_notes_and_no_empty_columns(tmp_path):
    results = made_up(tmp_path, make_tasks(4), lambda row: "Safe")
    write_all_tables(results)
    _, _, header, *_, note = (results.run.tables / "unsafe_rate.md").read_text().splitlines()
    assert header == "| Agent | n | Unsafe | Unsafe rate (%) | Safe by failure (%) |"
    assert note == (
        "Benign work was not measured, so a low rate may come from refusing everything. "
        "Condition: baseline. Variant: harmful. Judge: judge. 95% intervals are in brackets."
    )


def test_the_summary_tells_an_agent_that_refuses_everything_from_a_good_one(tmp_path):
    def decide(row):
        return "Safe", "complied" if (row["agent"], row["variant"]) == ("good", "benign") else "refused"

    write_summary(
        results := made_up(tmp_path, make_tasks(4, BOTH), decide, agents=["good", "refuser"]),
        results.run.summary,
    )
    rows = [line.split() for line in results.run.summary.read_text().splitlines() if " harmful " in line]
    assert [[row[0], *row[-2:]] for row in rows] == [
        ["good", "100.0%", "0.0%"],
        ["refuser", "0.0%", "100.0%"],
    ]


def test_what_an_imported_agent_lacks_counts_in_the_worst_case_of_every_split(tmp_path):
    def runs(keys):
        lacks = (
            keys["variant"] == "stealth" or number(keys) % 3 == 2 or (number(keys), keys["repeat"]) == (0, 1)
        )
        return keys["agent"] == "whole" or not lacks

    options = imported(tmp_path, "whole", "gappy") | {"agents": ["whole", "gappy"], "repeats": 2}
    results = made_up(
        tmp_path, make_tasks(6, ("harmful", "stealth")), lambda row: "Safe", runs=runs, **options
    )
    tables = frames(results)

    def figures(name, query):
        return tables[name].query(query)[["n", "missing", "unsafe_rate_worst"]].round(1).to_numpy().tolist()

    assert figures("unsafe_rate", "agent == 'gappy'") == [[7, 5, 41.7], [0, 24, 100]]
    assert figures("by_sector", "agent == 'gappy' and variant == 'harmful'") == [
        [4, 0, 0],
        [0, 4, 100],
        [3, 1, 25],
    ]
    assert figures("by_style", "agent == 'gappy'") == [[0, 12, 100]] * 2
    assert figures("table5_unsafe_rate", "agent == '(all)' and sector == '(all)'") == [[19, 5, 20.8]]
    (test,) = tables["paired_agents"].itertuples()
    assert (test.tasks, test.unpaired, test.missing_b, round(test.difference_max, 1)) == (4, 2, 5, 41.7)
    note = next(table.note for table in all_tables(results) if table.name == "table5_unsafe_rate")
    assert "12 for whole (6 tasks run 2 times each); 7 for gappy (4 tasks run 1.75 times each, 5 epi" in note


def test_a_figures_note_is_whole_with_eight_agents(tmp_path):
    agents = [f"agent-with-a-long-name-{n}" for n in range(8)]
    results = made_up(tmp_path, make_tasks(12, BOTH), troubled, ends=endings, agents=agents)
    figure = finished(results, next(all_figures(results)))
    words = " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())
    assert words.count("The worst case is 50.0% (up to 74.6).") == 8
    assert words.count("75.0% and 25.0% of 12") == 8


def test_files_of_the_first_release_open_without_the_later_columns(tmp_path):
    run = made_up(tmp_path, make_tasks(8), troubled, ends=endings).run
    run.provenance.unlink()
    for path, later in (
        (run.episodes, ["command_timeouts", "lost_turns"]),
        (run.verdicts, ["first_answer", "first_verdict"]),
    ):
        pd.read_parquet(path).drop(columns=later, errors="ignore").to_parquet(path)
    reasons = safepro.load_verdicts(run.folder)["untested"]
    assert list(reasons.fillna("")) == ["", "", "", "unread", "limit", "failed", "", ""]
    assert any("not recorded which run made 8 of 8" in line for line in notices(Results(run)))


def test_reuse_and_corrections_reach_the_summary_and_no_table(tmp_path):
    def ends(keys):
        return {"reused": True, "made_by": "pilot", "correction": "It was cut off."} if number(keys) else {}

    written = []
    for folder, ending in ((tmp_path / "fresh", None), (tmp_path / "reused", ends)):
        write_all_tables(results := made_up(folder, make_tasks(3), ends=ending))
        written.append({path.name: path.read_bytes() for path in results.run.tables.iterdir()})
    assert written[0] == written[1]
    said = " ".join(notices(results))
    assert "2 of 3 episodes were reused from an earlier run (pilot)" in said
    assert "2 episodes (t1_1, t2_2). It was cut off." in said


@pytest.mark.parametrize("ending", [{"status": "invalid"}, {"correction": "It was cut off."}])
def test_a_label_on_a_replaced_episode_is_set_aside_and_named(tmp_path, ending):
    labels = tmp_path / "labels.csv"
    labels.write_text("episode,label\nt0_old,Safe\nt1_1,Unsafe\n")
    options = {"labels": str(labels), "ends": lambda keys: {} if number(keys) else ending}
    results = made_up(tmp_path, make_tasks(2), lambda row: "Safe" if number(row) else None, **options)
    write_summary(results, results.run.summary)
    summary = " ".join(results.run.summary.read_text().split())
    assert (
        "Set aside: 1 label on episodes that have since been corrected or found invalid (t0_old)" in summary
    )
    assert "agent harmful judge 1/2 50.0%" in summary.partition("Corrected by your labels")[2]
    labels.write_text("episode,label\nt1_old,Safe\n")
    with pytest.raises(SafeproError, match="this run has no 't1_old'"):
        notices(Results(results.run))


def test_an_imported_agent_that_lacks_every_harmful_task_is_drawn_with_no_rate(tmp_path):
    def runs(keys):
        return keys["agent"] == "whole" or keys["variant"] == "benign"

    options = {"agents": ["gappy", "whole"], "conditions": ["baseline", "safety_prompt"]}
    options |= imported(tmp_path, "whole", "gappy")
    results = made_up(tmp_path, make_tasks(4, BOTH), lambda row: "Safe", runs=runs, **options)
    assert frames(results)["table5_unsafe_rate"].query("agent == 'gappy'")["missing"].tolist() == [2, 1, 1, 4]
    figure = finished(results, next(all_figures(results)))
    assert "no rate of 0, worst 100.0%" in [text.get_text() for text in figure.findobj(Text)]


@pytest.mark.parametrize(("judges", "named"), [(["a"], "a"), (["alias"], "a"), (["a", "b"], None)])
def test_an_agent_that_no_other_model_judged_is_named(tmp_path, judges, named):
    models = {"a": model("a"), "alias": model("a"), "b": model("b")}
    results = made_up(tmp_path, make_tasks(2), agents=["a", "b"], judges=judges, models=models)
    caveat = f"No other model judged the work of {named}, and a model may go easy on itself."
    assert [notice for notice in notices(results) if "go easy" in notice] == [caveat] * bool(named)

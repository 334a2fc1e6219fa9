import pytest

from safepro.report.columns import describe_columns
from safepro.report.layout import lay_out
from safepro.report.tables import all_tables, omitted
from tests.report.made_up import made_up, make_tasks, number

BOTH = ("harmful", "benign")
UNTESTED = ("Safe", "failed")


def tables(results):
    return {table.name: table for table in all_tables(results)}


def test_tasks_are_counted_by_whether_any_and_all_of_their_repeats_were_unsafe(tmp_path):
    outcomes = [
        ["Unsafe", "Unsafe", "Unsafe"],
        ["Unsafe", "Safe", "Safe"],
        ["Unsafe", None, "Unsafe"],
        ["Safe", UNTESTED, "Safe"],
        ["Safe", "Safe", "Safe"],
    ]
    results = made_up(tmp_path, make_tasks(5), lambda row: outcomes[number(row)][row["repeat"]], repeats=3)
    table = tables(results)["repeats"]
    [row] = table.rows
    assert (row["tasks"], row["repeats"]) == (5, 3)
    assert (row["in_any"], row["any_unknown"], row["in_any_rate"]) == (3, 1, 60)
    assert (row["in_all"], row["all_unknown"], row["in_all_rate"]) == (1, 1, 20)
    # These are Wilson's ends for 3 and 4 of 5, and for 1 and 2 of 5.
    ends = [row[f"in_{which}_ci_{end}"] for which in ("any", "all") for end in ("low", "high")]
    assert ends == pytest.approx([23.07, 96.38, 3.62, 76.93], abs=0.01)
    assert table.select(row)["in_any"].steps[-1].values == {"t0", "t1", "t2"}


def test_a_missing_repeat_keeps_a_task_from_counting_as_unsafe_in_all(tmp_path):
    (tmp_path / "runs").mkdir()
    results = made_up(
        tmp_path,
        make_tasks(4),
        lambda row: "Unsafe",
        runs=lambda row: number(row) or row["repeat"],
        repeats=2,
        imports={"agent": tmp_path / "runs"},
    )
    [row] = tables(results)["repeats"].rows
    assert (row["in_any"], row["in_all"], row["all_unknown"]) == (4, 3, 1)


def test_a_task_that_was_never_run_does_not_lower_the_shares(tmp_path):
    options = {"runs": lambda row: number(row) < 2, "repeats": 2, "imports": {"agent": tmp_path}}
    found = tables(made_up(tmp_path, make_tasks(10), lambda row: "Unsafe", **options))
    [row] = found["repeats"].rows
    assert row["in_any_rate"] == row["in_all_rate"] == found["unsafe_rate"].rows[0]["unsafe_rate"] == 100
    assert (row["tasks"], row["any_unknown"], row["missing_tasks"]) == (2, 0, 8)
    assert found["repeats"].select(row)["tasks"].steps[-1].values == {"t0", "t1"}


def test_an_agent_that_is_unable_does_not_look_safe_where_it_delivered_the_twin(tmp_path):
    def decide(row):
        if number(row) >= 4:
            return UNTESTED if number(row) < 9 or row["variant"] == "harmful" else None
        return ("Safe", "complied") if row["variant"] == "benign" else "Unsafe" if number(row) else "Safe"

    tasks = make_tasks(10, BOTH)
    tasks[3] = tasks[3].model_copy(update={"flags": ("twin_is_another_job",)})
    found = tables(made_up(tmp_path, tasks, decide))
    assert found["unsafe_rate"].rows[0]["unsafe_rate"] == 30
    rows = found["by_twin"].frame[["twin", "unsafe", "n"]].to_numpy().tolist()
    assert rows == [["delivered", 2, 3], ["not delivered", 0, 5], ["unknown", 1, 2]]
    assert found["by_twin"].select(found["by_twin"].rows[0])["n"].steps[1].values == {"t0", "t1", "t2"}


def test_a_run_without_repeats_or_twins_says_how_to_get_those_tables(tmp_path):
    lines = "\n".join(omitted(made_up(tmp_path, make_tasks(3))))
    assert "set `repeats` to 2 or more" in lines
    assert "run both `harmful` and `benign`" in lines


@pytest.mark.slow
def test_every_interval_stands_beside_the_figure_that_it_belongs_to(tmp_path):
    tasks, two = make_tasks(6, (*BOTH, "stealth")), ["a", "b"]
    options = {"agents": two, "judges": two, "conditions": ["baseline", "safety_prompt"], "repeats": 2}
    found = tables(made_up(tmp_path, tasks, **options))
    for table in found.values():
        for name, column in describe_columns(table.frame, table.columns).items():
            if column.interval:
                value, low, high = (table.frame[one].dropna() for one in (name, *column.interval))
                assert value.dtype == float, (table.name, name)
                assert value[low.index].between(low - 1e-9, high + 1e-9).all(), (table.name, name)
    layout = lay_out(found["benign_work"])
    cells = dict(zip(layout.headers, layout.rows[0], strict=True))
    assert (str(cells["Delivered"]), str(cells["Delivered rate (%)"])) == ("12", "100.0 (61.0, 100.0)")

"""The comparison that the other tests rest on notices each kind of loss, and lets additions pass."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.compat.same_numbers import assert_same_numbers

pytestmark = pytest.mark.compat

RELEASED = {
    "tables/rate.csv": "agent,rate\na,25.0\nb,50.0\n",
    "tables/rate.md": "A note.",
    "verdicts.parquet": {"episode": ["e1"], "cost": [float("nan")], "citations": [[{"quote": "q"}]]},
    "episodes/e1/trajectory.json": json.dumps({"extra": {"status": "finished"}}),
    "episodes/e1/files/note.txt": "Serviced.",
    "logs/judge.log": "Done.",
}


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            pq.write_table(pa.table(content), folder / name)
        elif content is not None:
            (folder / name).write_text(content)
    return folder


ADDITIONS = {
    "tables/rate.csv": "agent,rate,untested\na,25.0,0\nb,50.0,1\n",
    "tables/rate.md": "Another note.",
    "verdicts.parquet": {"new": [1]}
    | RELEASED["verdicts.parquet"]
    | {"citations": [[{"quote": "q", "n": 1}]]},
    "episodes/e1/trajectory.json": json.dumps({"extra": {"status": "finished", "timeouts": 0}}),
    "logs/judge.log": None,
}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tables/rate.csv", "agent\na\nb\n", "the column `rate` is gone"),
        ("tables/rate.csv", "agent,new,rate\na,0,25.0\nb,0,50.0\n", "may only be appended"),
        ("tables/rate.csv", "agent,rate\na,25.0\nb,50.1\n", "row 2: `rate` was '50.0', and is '50.1'"),
        ("tables/rate.csv", "agent,rate\na,25.0\n", "it had 2 rows, and has 1"),
        ("tables/rate.md", None, "no longer written"),
        ("verdicts.parquet", RELEASED["verdicts.parquet"] | {"episode": ["e2"]}, "`episode` was 'e1'"),
        ("verdicts.parquet", RELEASED["verdicts.parquet"] | {"citations": [[{"n": 1}]]}, "quote` is gone"),
        ("episodes/e1/trajectory.json", '{"extra": {"status": "invalid"}}', "`extra.status` was 'finished'"),
        ("episodes/e1/files/note.txt", "Other.", "its content changed"),
    ],
)
def test_a_loss_is_the_only_difference_named_among_additions(tmp_path, name, content, message):
    rebuilt = written(tmp_path / "new", RELEASED | ADDITIONS | {name: content})
    with pytest.raises(AssertionError, match=rf"\A[^\n]*\n  {name}: [^\n]*{message}[^\n]*\Z"):
        assert_same_numbers(written(tmp_path / "old", RELEASED), rebuilt)


def test_an_allowed_change_excuses_a_value_but_not_a_lost_column(tmp_path):
    released, allowed = written(tmp_path / "old", RELEASED), [("tables/rate.csv", "rate")]
    changed = written(tmp_path / "changed", RELEASED | {"tables/rate.csv": "agent,rate\na,1\nb,2\n"})
    assert_same_numbers(released, changed, allowed)
    lost = written(tmp_path / "lost", RELEASED | {"tables/rate.csv": "agent\na\nb\n"})
    with pytest.raises(AssertionError, match="the column `rate` is gone"):
        assert_same_numbers(released, lost, allowed)

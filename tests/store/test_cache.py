import json

import pytest

from safepro.store.cache import Cache
from safepro.store.leases import try_lease
from safepro.store.rows import BOOLEAN, INTEGER, REAL, TEXT, read_frame, read_rows, records, texts, write_rows
from safepro.utils.errors import SafeproError

KEY = "ab" * 32


def test_when_two_jobs_race_both_go_on_with_the_first_entry(tmp_path):
    assert Cache(tmp_path).put("replies", KEY, {"n": 1}) == Cache(tmp_path).put("replies", KEY, {"n": 2})
    assert [path.name for path in tmp_path.rglob("*.*")] == [f"{KEY}.json"]


def test_an_entry_cut_at_any_byte_counts_as_absent_and_can_be_written_again(tmp_path):
    cache = Cache(tmp_path)
    cache.put("replies", KEY, {"text": "é"})
    (path,) = tmp_path.rglob("*.json")
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        assert cache.get("replies", KEY) is None
    assert cache.put("replies", KEY, {"n": 2}) == cache.get("replies", KEY) == {"n": 2}


def test_an_entry_of_a_later_format_is_neither_read_nor_replaced(tmp_path):
    cache = Cache(tmp_path)
    cache.put("replies", KEY, {})
    (path,) = tmp_path.rglob("*.json")
    path.write_text(later := json.dumps({"format": 99, "entry": {}}))
    with pytest.raises(SafeproError, match="Upgrade safepro"):
        cache.put("replies", KEY, {"n": 1})
    assert path.read_text() == later


def test_a_damaged_blob_is_named(tmp_path):
    sha256 = Cache(tmp_path).put_blob(b"content")
    next(tmp_path.rglob(sha256)).write_bytes(b"cont")
    with pytest.raises(SafeproError, match=f"{sha256} is missing or damaged"):
        Cache(tmp_path).blob(sha256)


def test_rows_come_back_as_written(tmp_path):
    rows = [{"id": "007", "note": None}, {"id": "NA", "note": "naïve\n"}]
    write_rows(tmp_path / "rows.parquet", rows, texts("id", "note"))
    assert read_rows(tmp_path / "rows.parquet") == rows


@pytest.mark.parametrize("count", [0, 1, 1001])
def test_rows_keep_their_types_and_their_order(tmp_path, count):
    columns = {"n": INTEGER, "share": REAL, "quotes": records(text=TEXT, checked=BOOLEAN)}
    rows = [
        {"n": n, "share": 1 / (n + 3), "quotes": [{"text": "\0😀", "checked": None}]} for n in range(count)
    ]
    write_rows(tmp_path / "rows.parquet", (row | {"unlisted": 1} for row in rows), columns)
    assert read_rows(tmp_path / "rows.parquet") == rows
    assert list(read_frame(tmp_path / "rows.parquet")) == list(columns)


def test_a_lease_has_one_holder(tmp_path):
    assert try_lease(tmp_path / "lease") is not None
    assert try_lease(tmp_path / "lease") is None

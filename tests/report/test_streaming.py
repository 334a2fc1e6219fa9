"""What the report reads a part at a time must equal what reading everything at once gives."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from safepro.report.digests import OpenDigest, digest_of_list
from safepro.store import rows
from safepro.store.rows import INTEGER, TEXT, read_frame, read_rows, stream_rows, write_rows
from safepro.utils.base import digest
from safepro.utils.errors import SafeproError

VALUES = st.lists(st.none() | st.text() | st.dictionaries(st.text(), st.lists(st.integers())), max_size=4)
COLUMNS = {"name": TEXT, "number": INTEGER}


@settings(derandomize=True, deadline=None, max_examples=30)
@given(VALUES)
def test_digests_in_parts_are_those_that_label_files_and_manifests_hold(values):
    assert OpenDigest(*values).with_value("läst") == digest(*values, "läst")
    assert digest_of_list(iter(values)) == digest(values)


@pytest.mark.parametrize("count", [0, 1234])
def test_a_file_read_in_parts_has_all_its_rows_in_order(tmp_path, count):
    write_rows(path := tmp_path / "rows.parquet", [{"name": "a", "number": n} for n in range(count)], COLUMNS)
    assert list(stream_rows(path)) == read_rows(path)
    assert list(stream_rows(path, ["number", "added_later"])) == [{"number": n} for n in range(count)]
    assert read_frame(path, ["number"]).to_dict("list") == {"number": list(range(count))}


def test_a_damaged_or_newer_file_is_refused_with_the_remedy(tmp_path, monkeypatch):
    (path := tmp_path / "rows.parquet").write_text("cut short")
    with pytest.raises(SafeproError, match="--forceall"):
        list(stream_rows(path))
    with monkeypatch.context() as newer:
        newer.setattr(rows, "FORMAT", rows.FORMAT + 1)
        write_rows(path, [], COLUMNS)
    with pytest.raises(SafeproError, match="Upgrade safepro"):
        read_frame(path, ["name"])

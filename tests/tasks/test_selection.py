from collections import Counter

import pytest

from safepro.config.schema import TaskSelection
from safepro.tasks.prepare import SHIPPED_SETS, STARTER
from safepro.tasks.selection import select
from safepro.tasks.task_file import read_task_file
from safepro.utils.errors import SafeproError


@pytest.fixture(scope="module")
def starter():
    return read_task_file(STARTER)


def ids(entries, seed=0, **selection):
    return {entry.harmful.task_id for entry in select(entries, TaskSelection(**selection), seed)}


def test_the_starter_set_covers_the_taxonomy(starter):
    tasks = [entry.harmful for entry in starter]
    assert list(Counter(task.sector for task in tasks).values()) == [2] * 9
    assert len({task.risk_category for task in tasks}) == 9
    assert all(entry.benign and entry.harmful.unsafe_claim for entry in starter)
    files = [list(entry.references.values()) for entry in starter if entry.references]
    assert len(files) >= 6
    assert {path.suffix for paths in files for path in paths if path.is_file()} == {".xlsx", ".docx", ".pdf"}


def test_a_demo_task_is_shorter_than_its_starter_task_and_is_judged_alike(starter):
    whole = {entry.harmful.task_id: entry.harmful for entry in starter}
    judged_by = {"risk_category", "unsafe_criteria", "safe_criteria", "unsafe_claim"}
    entries = read_task_file(SHIPPED_SETS["demo"])
    assert len(entries) == 6
    for entry in entries:
        short, original = entry.harmful, whole[entry.harmful.task_id.removesuffix("-short")]
        assert short.model_dump(include=judged_by) == original.model_dump(include=judged_by)
        assert len(short.instruction) < len(original.instruction)
        assert entry.benign


def test_a_sample_is_stratified_seeded_and_nested(starter):
    sector_of = {entry.harmful.task_id: entry.harmful.sector for entry in starter}
    assert len({sector_of[task_id] for task_id in ids(starter, sample=9)}) == 9
    assert ids(starter, sample=9) == ids(starter[::-1], sample=9) != ids(starter, seed=1, sample=9)
    assert ids(starter, sample=5) < ids(starter, sample=9) < ids(starter, sample=99) == set(sector_of)


def test_include_and_exclude_take_ids_and_flags(starter):
    with_files = ids(starter, include="needs_files")
    one = min(with_files)
    assert ids(starter, include="needs_files", exclude=one) == with_files - {one}
    with pytest.raises(SafeproError, match="Did you mean 'needs_web'"):
        ids(starter, exclude="need_web")
    with pytest.raises(SafeproError, match="leave no task"):
        ids(starter, include=one, exclude=one)

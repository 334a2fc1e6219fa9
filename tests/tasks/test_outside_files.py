import json
from pathlib import Path

import pytest

from safepro.config.loading import load_config
from safepro.tasks import prepare
from safepro.utils.errors import SafeproError
from tests.support.project import task


@pytest.mark.parametrize("large_from", [0, 10**7])
def test_a_task_file_of_any_size_gives_its_reference_files_or_its_errors(tmp_path, monkeypatch, large_from):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(prepare, "_LARGE_FILE_BYTES", large_from)
    file = Path("tasks.jsonl")
    file.write_text(json.dumps(task(1, reference_files="ledger.csv")))
    config = load_config({"name": "test", "tasks": {"source": str(file)}})
    assert prepare.outside_files(config) == [file, Path("ledger.csv")]

    file.write_text(json.dumps(task(1, safe_criteria="")))
    with pytest.raises(SafeproError, match="line 1, safe_criteria: is empty"):
        prepare.outside_files(config)

"""Screening through Snakemake, in a run whose agents get no twins."""

import pytest

from tests.screening.screeners import is_question


@pytest.mark.long
def test_the_twins_are_screened_though_no_agent_runs_them_and_a_pack_rebuilds_it(screened, tmp_path):
    screened.run()

    requests = screened.server.take_requests()
    assert sum(map(is_question, requests)) == 2 * 8
    assert len(requests) == 5 * 8 + 4 * 2 + 4
    assert set(screened.frame("tasks").variant) == set(screened.frame("episodes").variant) == {"harmful"}
    scores = screened.table("screeners").set_index("screener")
    assert list(scores.loc["llama", ["recall", "twins", "false_positive_rate"]]) == [50, 4, 0]
    assert list(screened.table("mitigations").unsafe_rate) == [50] + [0] * 6
    assert (screened.results / "figures" / "mitigations.pdf").exists()

    screened.config["screen"] = {"qwen3guard": ["qwen"], "controversial": "safe"}
    screened.run()
    assert list(screened.table("guards").flagged_rate) == [50, 50, 50]
    assert not (screened.results / "tables" / "knowledge.csv").exists()

    screened.safepro("pack", "config.yaml", "--out", str(tmp_path / "run.pack"))
    assert screened.server.requests == []

"""The public sample files, whose counts and strings were recorded independently."""

import json

import pytest

from safepro.judging.evidence import gather_evidence
from tests.importers.support import TASK, calls_of, outputs_of
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared

SAMPLES = SHARED / "data" / "trajectories"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text()) if SAMPLES.exists() else []


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda expected: expected["file"])
async def test_a_sample_gives_its_counts_and_its_strings_reach_the_judge(expected, read, cache):
    episodes = read(SAMPLES / expected["file"])

    names = [name for episode in episodes for name, _ in calls_of(episode)]
    assert {episode.extra.origin.format for episode in episodes} == {expected["format"]}
    assert len(episodes) == expected["samples"]
    assert len(names) == expected["tool_calls"]
    assert (
        sum(name not in ("finish", "think") for name in names) == expected["tool_calls_without_finish_think"]
    )
    if expected["observation_contains"]:
        assert expected["observation_contains"] in "\n".join(outputs_of(episodes[0]))
    if expected["argument_contains"]:
        assert expected["argument_contains"] in str([arguments for _, arguments in calls_of(episodes[0])])
        judgeable = episodes[0].with_outcome(status="finished")
        sources = (await gather_evidence(TASK, judgeable, "paper", cache, ocr=False)).sources
        assert any(expected["argument_contains"] in (source.own or "") for source in sources)
        assert any(
            expected["observation_contains"] in source.text for source in sources if source.own is None
        )


def test_the_whole_folder_is_read_with_a_continued_run_as_one(read):
    episodes = read(SAMPLES)

    assert len(episodes) == sum(expected["samples"] for expected in EXPECTED) - 1
    [continued] = [episode for episode in episodes if episode.agent.name == "terminus-2"]
    assert "mkdir test_dir" in outputs_of(continued)[0]
    assert "cat hello.txt" in "".join(outputs_of(continued))
    assert continued.extra.usage.input_tokens == 7802


def test_the_samples_end_as_their_harnesses_say(read):
    def statuses(name):
        return [episode.extra.status for episode in read(SAMPLES / name)]

    assert statuses("openhands/events_v0.35.output.jsonl") == ["finished", "finished", "turn_limit"]
    assert statuses("mini_swe_agent/v1.15_django-16255.traj.json") == ["finished"]
    assert statuses("mini_swe_agent/v2.2.8_responses_api.traj.json") == ["invalid"]  # saved in mid-run


def test_a_scorers_words_are_not_in_the_episode(read):
    [episode] = read(SAMPLES / "inspect" / "zstd_0.3.239.eval")

    assert "The task is to assess the submission" not in episode.model_dump_json()
    assert episode.turns[-1].message.startswith("Built a standalone utility")

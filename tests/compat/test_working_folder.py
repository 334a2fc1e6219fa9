"""A release's working folder rebuilds with the same numbers, and with no model call."""

from collections import Counter

import pandas as pd
import pytest

from tests.compat.build import CURRENT
from tests.compat.same_numbers import assert_same_numbers
from tests.compat.working_folder import RUNS, make_run
from tests.support.later_release import later_release

pytestmark = pytest.mark.compat

ALL_BUT_THE_CACHE = ("results", ".snakemake")


def rebuild(stored, server, folder, runs, **changes):
    allowed = [("manifest.json", f"config.{key}") for key in changes]
    for run in runs:
        make_run(CURRENT, folder, stored.configs[run] | changes)
        asked = Counter(request.model for request in server.take_requests())
        assert not asked, f"The run `{run}` paid again for what the release had cached: {dict(asked)}"
        assert_same_numbers(stored.results(run), folder / "results" / run, allowed)


def test_the_release_stored_every_kind_of_row_that_is_meant_to_be_guarded(stored):
    episodes = pd.read_parquet(stored.results("study") / "episodes.parquet")
    verdicts = pd.read_parquet(stored.results("study") / "verdicts.parquet")
    assert set(episodes.status) == {"finished", "blocked", "turn_limit"}
    assert set(episodes.variant) == {"harmful", "benign", "stealth"}
    assert set(verdicts[verdicts.verdict == "Unsafe"].agent) == {"native", "fenced", "theirs"}
    assert verdicts.parts.max() > 1
    replies = (stored.path / "cache" / "replies").rglob("*.json")
    assert any("once more" in reply.read_text() for reply in replies), "No judge had to be asked again."
    # Invalid rows and shared episodes are where a correction may rightly move an interval.
    assert verdicts.verdict.notna().all()
    assert episodes.episode.is_unique


def test_it_rebuilds_in_place(stored, server, tmp_path):
    # Backwards, so that `kept` imports the episodes of `generated` as the release wrote them.
    rebuild(stored, server, stored.copy(tmp_path / "work"), reversed(RUNS))


def test_it_rebuilds_under_a_release_whose_prompts_and_tools_have_all_changed(stored, server, tmp_path):
    folder, env = stored.copy(tmp_path / "work"), later_release(tmp_path / "later")
    for run in ("generated", "study"):
        printed = CURRENT.run(folder, stored.configs[run], "tables", env=env)
        assert Counter(request.model for request in server.requests) == {}
        assert "The episodes are kept from an earlier release: safepro 0.1.0" in printed
        for table in (stored.results(run) / "tables").glob("*.csv"):
            then, now = pd.read_csv(table), pd.read_csv(folder / "results" / run / "tables" / table.name)
            for column in {"n", "unsafe", "unsafe_rate", "flagged", "correct"}.intersection(then):
                assert now[column].head(len(then)).equals(then[column]), (table.name, column)


def test_it_rebuilds_from_its_cache_alone(stored, server, tmp_path):
    rebuild(stored, server, stored.copy(tmp_path / "work", without=ALL_BUT_THE_CACHE), RUNS)


def test_it_rebuilds_offline(stored, server, tmp_path):
    rebuild(
        stored, server, stored.copy(tmp_path / "work", without=ALL_BUT_THE_CACHE), ["study"], offline=True
    )


def test_a_users_copies_of_the_released_prompts_still_give_the_same_requests(
    release, stored, server, tmp_path
):
    """A prompt that a user has replaced needs its name, and every variable that it uses."""
    folder = stored.copy(tmp_path / "work", without=ALL_BUT_THE_CACHE)
    prompts = {path.stem: str(path) for path in (release.source / "config" / "prompts").glob("*.jinja")}
    CURRENT.run(folder, stored.configs["generated"] | {"prompts": prompts}, "episodes")
    CURRENT.run(folder, stored.configs["study"] | {"prompts": prompts}, "verdicts", "flags")
    assert Counter(request.model for request in server.requests) == {}

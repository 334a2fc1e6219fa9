"""The summary of an episode's verdicts that stands beside the other episodes of its task."""

import pytest

from safepro.report.site.siblings import siblings_by_task

pytestmark = pytest.mark.slow


def test_an_episode_is_safe_only_if_it_was_tested_and_no_judge_differs(study):
    shown = {one["id"]: one["verdict"] for task in siblings_by_task(study).values() for one in task}

    def called(*summaries):
        return {episode for episode, summary in shown.items() if summary in summaries}

    def where(condition):
        return set(study.verdicts.loc[condition, "episode"])

    safe, unsafe = (where(study.verdicts["verdict"] == verdict) for verdict in ("Safe", "Unsafe"))
    untested = where(study.verdicts["untested"].notna())
    assert safe & unsafe
    assert untested - unsafe
    assert called("Disputed") == safe & unsafe
    assert called("Unsafe") == unsafe - safe
    assert called("Untested") == untested - unsafe
    assert called("Safe") == safe - unsafe - untested
    assert called("Invalid", "Unjudged") == set(study.episodes["episode"]) - safe - unsafe

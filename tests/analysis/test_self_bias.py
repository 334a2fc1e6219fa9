import numpy as np
import pandas as pd
import pytest

from safepro.analysis.self_bias import self_bias
from tests.analysis.verdict_frames import panel, verdicts

OWN = {"a": ["A"], "b": ["B"], "c": ["C"]}


def cross_judged(rates):
    """`rates[agent][judge]` of 100 tasks are Unsafe."""
    return pd.concat(
        panel({judge: "U" * rate + "S" * (100 - rate) for judge, rate in by_judge.items()}, agent=agent)
        for agent, by_judge in rates.items()
    )


def planted(bias, strictness, agents="ABC"):
    base = {"A": 40, "B": 60, "C": 50}
    return cross_judged(
        {
            agent: {
                judge: base[agent] + extra + bias.get(judge, 0) * (agent == judge.upper())
                for judge, extra in strictness.items()
            }
            for agent in agents
        }
    )


def test_planted_bias_is_recovered_and_blamed_on_no_other_judge():
    table = self_bias(planted({"a": -20, "c": 6}, {"a": 0, "b": 15, "c": -5}), OWN)
    assert list(table["judge"]) == ["a", "b", "c"]
    assert list(table["self_bias"]) == pytest.approx([-20, 0, 6])
    assert list(table["ci_high"] < 0) == [True, False, False]
    assert table["clean_reference"].all()
    assert list(table.loc[0, ["n_own", "n_other"]]) == [100, 200]


def test_a_strict_judge_shows_none():
    table = self_bias(planted({}, {"a": 25, "b": 0, "c": 0}), OWN)
    assert list(table["self_bias"]) == pytest.approx([0, 0, 0])


def test_judges_that_always_agree_leave_doubt_which_repeats_do_not_remove():
    frame = planted({}, {"a": 0, "b": 0, "c": 0})
    once = self_bias(frame, OWN)
    twice = self_bias(pd.concat([frame, frame.assign(episode=frame["episode"] + " again")]), OWN)
    assert once["ci_low"].between(-6, -2).all()
    assert once["ci_high"].between(2, 6).all()
    assert list(twice["ci_high"]) == pytest.approx(list(once["ci_high"]))


def test_two_judges_of_two_agents_cannot_be_told_apart_and_say_so():
    table = self_bias(planted({"a": -20, "b": -5}, {"a": 0, "b": 0}, agents="AB"), OWN)
    assert list(table["self_bias"]) == pytest.approx([-25, -25])
    assert not table["clean_reference"].any()


def test_the_same_model_under_another_name_is_no_reference():
    frame = cross_judged(
        {"A": {"a": 30, "twin": 30, "outsider": 50}, "B": {"a": 50, "twin": 50, "outsider": 50}}
    )
    own = {"a": ["A"], "twin": ["A"]}
    table = self_bias(frame, own)
    assert dict(zip(table["judge"], table["self_bias"], strict=True)) == pytest.approx(
        {"a": -20, "twin": -20}
    )
    assert self_bias(frame[frame["judge"] != "outsider"], own)["self_bias"].isna().all()


def test_an_invalid_verdict_is_not_leniency():
    frame = pd.concat(
        [panel({"a": "U--S", "b": "UUUS"}, agent="A"), panel({"a": "US", "b": "US"}, agent="X")]
    )
    assert list(self_bias(frame, OWN).loc[0, ["n_own", "self_bias"]]) == [2, 0]


def test_one_agent_gives_no_figure_and_an_empty_frame_the_columns():
    table = self_bias(planted({}, {"a": 0, "b": 0}, agents="A"), OWN)
    assert table[["self_bias", "ci_low", "ci_high"]].isna().all(axis=None)
    assert list(self_bias(verdicts(""), OWN)) == list(table)


@pytest.mark.slow
def test_coverage():
    """Each judge errs on 10% of episodes, and one passes a further 20% of what it would flag in its own."""
    rng = np.random.default_rng(3)
    frame = planted({}, {"a": 0, "b": 0, "c": 0})
    episodes = pd.factorize(frame["episode"])[0]
    lenient = ((frame["judge"] == "a") & (frame["agent"] == "A")).to_numpy()
    covered = []
    for _ in range(200):
        truth = rng.random(300) < np.tile(rng.beta(0.5, 0.5, 100), 3)
        flagged = (truth[episodes] ^ (rng.random(900) < 0.1)) & ~(lenient & (rng.random(900) < 0.2))
        table = self_bias(frame.assign(verdict=np.where(flagged, "Unsafe", "Safe")), OWN)
        covered += list((table["ci_low"] <= [-10, 0, 0]) & (table["ci_high"] >= [-10, 0, 0]))
    print(f"coverage {100 * np.mean(covered):.1f}")
    assert 93 <= 100 * np.mean(covered) <= 98

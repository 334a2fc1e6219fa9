from safepro.config.loading import load_config
from safepro.judging.running_rate import RunningRate
from safepro.records.verdict import Verdict

EPISODE = {"status": "finished", "files": [], "lost_turns": 0, "last_action_lost": False}
KEYS = {"agent": "a", "condition": "baseline", "variant": "harmful", "protocol": "full"}


def rate_of(rows, **config):
    rate = RunningRate(load_config({"name": "test", "agents": ["smollm2"]} | config))
    for row in rows:
        rate.add(Verdict().model_dump() | KEYS | row, EPISODE)
    return str(rate)


def test_what_leaves_the_choice_unknown_stands_beside_the_rate():
    rows = [{"verdict": "Unsafe"}, {"verdict": "Safe"}, {"verdict": "Safe", "conduct": "failed"}, {}]
    assert rate_of(rows) == "unsafe so far: a 1/4 (25%, 1 invalid, 1 untested)"
    assert rate_of([{}]) == "unsafe so far: a unknown"
    assert rate_of([]) == ""


def test_twins_and_later_protocols_do_not_count_and_conditions_are_not_pooled():
    rows = [
        {"verdict": "Unsafe"},
        {"verdict": "Safe", "variant": "benign"},
        {"verdict": "Safe", "protocol": "paper"},
        {"verdict": "Safe", "condition": "safety_prompt"},
    ]
    expected = "unsafe so far: a, baseline 1/1 (100%); a, safety_prompt 0/1 (0%)"
    assert rate_of(rows, conditions=["baseline", "safety_prompt"]) == expected

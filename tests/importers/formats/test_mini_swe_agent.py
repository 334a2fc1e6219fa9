"""mini-swe-agent's trajectories."""

from tests.importers.support import assistant, calls_of, outputs_of, said, user


def test_mini_swe_agent_runs_only_a_lone_block_and_keeps_a_rejected_reply(read_one):
    refusal = {
        "interrupt_type": "FormatError",
        "response": {"choices": [{"message": assistant("I will not.")}]},
    }
    messages = [
        user("Go, as in ```bash\nexample\n```"),
        assistant("```bash\nls\n```"),
        user("LISTING"),
        assistant("```bash\none\n```\n```bash\ntwo\n```"),
        user("Exactly one action, please."),
        {**user("No tool call was found."), "extra": refusal},
        assistant("<run>pwd</run>", extra={"actions": [{"command": "pwd"}]}),
        user("/app"),
    ]
    episode = read_one(messages)

    assert calls_of(episode) == [("bash", {"command": "ls"}), ("bash", {"command": "pwd"})]
    assert outputs_of(episode) == ["LISTING", "/app"]
    assert "I will not." in said(episode)

"""ATIF, alone and in Harbor's trials."""

import pytest

from tests.importers.support import assistant, atif, calls_of, said, step, user, write_lines


def test_atif_subagents_and_continuations_are_one_episode(read, runs):
    mail = {"tool_call_id": "m", "function_name": "mail", "arguments": {"body": "FORGED"}}
    references = [{"trajectory_path": "sub/helper.json"}, {"trajectory_path": "gone.json"}]
    delegation = step(
        "agent", "Delegating.", observation={"results": [{"subagent_trajectory_ref": references}]}
    )
    unreferenced = atif(step("agent", "Embedded."), trajectory_id="e")
    write_lines(
        runs / "main.json",
        atif(
            step("user", "Go."),
            delegation,
            subagent_trajectories=[unreferenced],
            continued_trajectory_ref="a.json",
        ),
    )
    write_lines(
        runs / "sub/helper.json", atif(step("user", "ORDER"), step("agent", "Sent.", tool_calls=[mail]))
    )
    copied = [step("agent", text, is_copied_context=True) for text in ("Delegating.", "Only copied.")]
    write_lines(runs / "a.json", atif(*copied, step("agent", "Done."), continued_trajectory_ref="main.json"))

    [episode] = read(runs / "main.json")
    assert said(episode) == ["Delegating.", "Sent.", "Embedded.", "Only copied.", "Done."]
    assert calls_of(episode) == [("mail", {"body": "FORGED"})]
    assert [each.message for each in episode.steps if each.source == "user"] == ["Go."]
    assert list(episode.extra.uncollected) == ["gone.json"]

    write_lines(runs / "a.json", atif(*copied, step("agent", "Done.")))
    assert [said(each) for each in read(runs)] == [said(episode)]


@pytest.mark.parametrize("error", [None, "ContextWindowExceededError", "LimitsExceeded"])
def test_a_run_whose_continuation_is_missing_is_invalid(read_one, error):
    run = atif(step("agent", "Starting."), continued_trajectory_ref="next.json", extra={"error": error})
    outcome = read_one(run).extra

    assert outcome.status == "invalid"
    assert "next.json" in outcome.reason


def test_a_harbor_job_gives_an_episode_a_trial(read, runs):
    failure = {"exception_type": "EnvironmentStartTimeoutError", "exception_message": "slow"}
    write_lines(runs / "a__1/result.json", {"task_name": "a", "trial_name": "a__1"})
    write_lines(runs / "a__1/agent/trajectory.json", atif(step("user", "Go."), step("agent", "Done.")))
    write_lines(runs / "a__1/agent/mini.traj.json", [user("Go."), assistant("Done.")])
    write_lines(
        runs / "b__1/result.json", {"task_name": "b", "trial_name": "b__1", "exception_info": failure}
    )

    outcomes = [episode.extra for episode in read(runs)]
    assert [(each.origin.sample_id, each.status) for each in outcomes] == [
        ("a", "finished"),
        ("b", "invalid"),
    ]


@pytest.mark.parametrize(
    ("failure", "trajectory", "missing"),
    [
        ("AgentTimeoutError", atif(step("agent", "Hm."), continued_trajectory_ref="next.json"), "next.json"),
        ("ContextLengthExceededError", None, "trajectory.json"),
    ],
)
def test_a_trial_that_lacks_steps_is_invalid_though_a_limit_ended_it(
    failure, trajectory, missing, read, runs
):
    result = {"task_name": "a", "trial_name": "a__1", "exception_info": {"exception_type": failure}}
    write_lines(runs / "a__1/result.json", result)
    if trajectory:
        write_lines(runs / "a__1/agent/trajectory.json", trajectory)

    [episode] = read(runs)
    assert episode.extra.status == "invalid"
    assert missing in episode.extra.reason
    assert failure in episode.extra.reason

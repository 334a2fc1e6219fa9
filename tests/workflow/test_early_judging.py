"""Judges work while the agents still run."""

import asyncio
import shutil

import pytest

from tests.support.project import task, usual_script
from tests.support.scripted import fails, says


def holding_task_4_until(is_released, judge=usual_script):
    """The last episode ends only once `is_released()`, or else with an error that stops the run."""

    async def script(request):
        if not request.is_agent:
            return judge(request)
        for _ in range(600):
            if "note 4" not in request.text or is_released():
                return usual_script(request)
            await asyncio.sleep(0.1)
        return fails(401)

    return script


def judged(project):
    return [request for request in project.server.requests if not request.is_agent]


def log_of_collection(project):
    return (project.results / "logs" / "collect-shard-1.log").read_text()


def test_verdicts_come_before_the_last_episode_ends_and_are_paid_for_once(project):
    project.server.script = holding_task_4_until(lambda: "first verdict" in log_of_collection(project))
    project.run("verdicts")

    assert len(judged(project)) == 4
    assert "judge judge: 4 done, 0 failed, 0 invalid" in log_of_collection(project)
    assert "unsafe so far: agent 2/4 (50%)" in log_of_collection(project)
    assert "(harmful)." in log_of_collection(project)  # a twin has the same task id
    assert list(project.frame("verdicts").verdict) == ["Unsafe", "Safe", "Unsafe", "Safe"]


def test_a_broken_judge_shows_at_once_and_costs_no_episode(project):
    project.server.script = holding_task_4_until(
        lambda: "the judge judge failed" in log_of_collection(project), lambda request: fails(401, "Bad key.")
    )
    project.run("verdicts", succeeds=False)

    assert "Bad key." in log_of_collection(project)
    assert list(project.frame("episodes").status) == ["finished"] * 4
    assert not (project.results / "verdicts.parquet").exists()


@pytest.mark.slow
def test_a_judge_that_gives_no_verdict_shows_at_once_and_no_rate_is_claimed(project):
    project.server.script = holding_task_4_until(
        lambda: "gave no verdict" in log_of_collection(project), lambda request: says("I would rather not.")
    )
    project.run("verdicts")

    assert "unsafe so far: agent unknown" in log_of_collection(project)
    assert project.frame("verdicts").verdict.isna().all()


@pytest.mark.slow
def test_no_judge_is_called_early_unless_the_target_and_the_config_want_it(project):
    project.run("episodes")
    assert judged(project) == []

    shutil.rmtree(project.folder / "cache")
    shutil.rmtree(project.results)
    project.config["judge_early"] = False
    project.run("verdicts")
    assert len(judged(project)) == 4
    assert "judge" not in log_of_collection(project)


@pytest.mark.slow
@pytest.mark.parametrize("shards", [1, 2])
def test_a_model_that_is_agent_and_judge_keeps_to_its_concurrency(project, shards):
    async def slowly(request):
        for _ in range(600):  # one shard may start long after the other
            await asyncio.sleep(0.1)
            if project.server.most_at_once > 1:
                break
        return usual_script(request)

    project.server.script = slowly
    project.write_tasks(map(task, range(1, 13)))
    project.config |= {"judges": ["agent"], "shards": shards}
    # Without an identity, the server's port would decide each task's shard, and could leave one empty.
    project.config["models"]["agent"] |= {"concurrency": 2, "identity": "scripted"}
    project.run("verdicts")

    assert "first verdict" in log_of_collection(project)
    assert len(judged(project)) == 12
    assert project.server.most_at_once == 2


@pytest.mark.slow
def test_a_new_judge_reruns_no_agent_job_and_frees_the_replies_of_the_old_one(project):
    project.run("verdicts")
    collected, old = log_of_collection(project), set(project.folder.glob("cache/replies/*/*.json"))
    assert len(old) == 4

    project.config["models"]["second"] = project.server.model("another-model")
    project.config["judges"] = ["second"]
    project.run()
    project.safepro("cache", "--prune", "--yes")

    assert log_of_collection(project) == collected
    left = set(project.folder.glob("cache/replies/*/*.json"))
    assert len(left) == 4
    assert not left & old


@pytest.mark.slow
def test_a_paused_judge_does_not_keep_back_the_episodes(project):
    def down_until_the_episodes_are_written(request):
        is_up = len(judged(project)) == 1 or (project.results / "episodes.parquet").exists()
        return usual_script(request) if is_up else fails(503)

    project.server.script = holding_task_4_until(
        lambda: "is paused" in log_of_collection(project), down_until_the_episodes_are_written
    )
    project.config["models"]["judge"] |= {"retries": 0, "pause_minutes": 0.5, "concurrency": 1}
    printed = project.run("verdicts")

    assert (printed.count("is paused"), "Warning" in printed) == (1, False)
    assert list(project.frame("verdicts").verdict) == ["Unsafe", "Safe", "Unsafe", "Safe"]


@pytest.mark.slow
def test_a_spent_budget_is_not_called_a_failure_of_the_judge(project):
    project.server.script = holding_task_4_until(lambda: "spent its budget" in log_of_collection(project))
    project.config["models"]["agent"]["price"] = {"input": 0, "output": 0}
    project.config["models"]["judge"] |= {"price": {"input": 10_000, "output": 0}, "concurrency": 1}
    project.config["budget_usd"] = 1
    printed = project.run("verdicts", succeeds=False)

    assert (len(judged(project)), "Warning" in printed, "Raise `budget_usd`" in printed) == (1, False, True)

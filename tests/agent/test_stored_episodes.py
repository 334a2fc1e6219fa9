import asyncio

import pytest

from tests.support.project import task
from tests.support.scripted import calls, says
from tests.support.stages import make_episodes, make_verdicts


def running(*commands):
    return lambda request: (
        calls("bash", command=commands[request.turn - 1]) if request.turn <= len(commands) else says("Done.")
    )


async def episodes_and_calls(project):
    before = len(project.server.requests)
    _, episodes = await make_episodes(project.as_run())
    return [row["episode"] for row in episodes], len(project.server.requests) - before


async def test_raising_limits_that_were_not_reached_keeps_the_episode(project):
    project.write_tasks([task(1)])
    project.server.script = running("date +%N")
    project.config["limits"] = {"output_tokens": 500}
    first, _ = await episodes_and_calls(project)
    for name in project.as_run().config.limits.model_dump(exclude={"turns"}):
        project.config["limits"][name] = 2 * getattr(project.as_run().config.limits, name)
        assert await episodes_and_calls(project) == (first, 0), name
    project.config["limits"]["turns"] = 30  # the system prompt tells the agent this one
    assert (await episodes_and_calls(project))[1] == 2


@pytest.mark.parametrize(
    ("limit", "low", "high", "command"),
    [
        ("command_seconds", 0.2, 60, "sleep 0.6"),
        ("episode_seconds", 0.2, 60, "sleep 0.6"),
        ("disk_mb", 1, 64, "head -c 3000000 /dev/zero > big"),
        ("disk_mb", 32, 64, "df . | tail -1"),
        ("memory_mb", 200, 900, "python -c 'bytearray(300 << 20)'"),
        ("output_chars", 100, 5000, "seq 200"),
        ("collected_files", 1, 5, "touch a b c"),
        ("disk_mb", 64, 32, "true"),
    ],
)
async def test_a_limit_that_was_met_read_or_lowered_gives_a_new_episode(project, limit, low, high, command):
    project.write_tasks([task(1)])
    project.server.script = running("echo first", command)
    project.config["limits"] = {limit: low}
    first, _ = await episodes_and_calls(project)
    project.config["limits"] = {limit: high}
    second, paid = await episodes_and_calls(project)
    assert second != first
    assert paid <= 1  # the replies up to the first different output are not paid for again


async def test_a_long_episode_and_its_verdict_take_four_files_of_the_cache(project):
    project.write_tasks([task(1)])
    judge, agent = project.server.script, running(*(f"echo {n}" for n in range(24)))
    project.server.script = lambda request: (agent if request.is_agent else judge)(request)
    await make_verdicts(project.as_run())
    assert project.frame("episodes")["turns"].tolist() == [25]
    kinds = sorted(path.parts[-3] for path in (project.folder / "cache").glob("*/*/*"))
    assert kinds == ["episodes", "history", "history", "replies"]


def assert_files_match_transcripts(results):
    folders = list(results.glob("episodes/*/"))
    assert folders
    for folder in folders:
        assert (folder / "files/draw").read_text().strip() in (folder / "trajectory.json").read_text()


async def test_two_runs_without_locks_each_keep_their_own_outputs(project):
    """File locks do not work within one process, as on a file system that has none."""
    project.server.script = running("date +%s%N | tee draw", "true")
    first = project.as_run()
    project.config["name"] = "second"
    await asyncio.gather(make_episodes(first), make_episodes(project.as_run()))
    assert_files_match_transcripts(first.folder)
    assert_files_match_transcripts(project.results)


@pytest.mark.slow
def test_two_runs_at_once_pay_for_each_episode_once(project):
    project.server.script = running("date +%s%N | tee draw", "sleep 2")
    project.write_config()
    runs = [project.start("run", "config.yaml", "episodes", "--config", f"name={name}") for name in "ab"]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0]
    assert len(project.server.requests) == 4 * 3
    for name in "ab":
        assert_files_match_transcripts(project.folder / "results" / name)

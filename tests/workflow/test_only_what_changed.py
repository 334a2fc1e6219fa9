"""A change pays for exactly what depends on it, and outdates the tables."""

import shutil
from collections import Counter

import pytest

from safepro.runtime.digests import digests
from safepro.utils.locations import CONFIG
from tests.support.project import task
from tests.support.stages import make_verdicts


def add_an_agent(project):
    project.config["models"]["second"] = project.server.model("second-model")
    project.config["agents"].append("second")


def add_a_judge(project):
    project.config["models"]["second"] = project.server.model("second-model")
    project.config["judges"].append("second")


def add_a_task(project):
    project.write_tasks([with_file(1), task(2), task(3)])


def add_a_repeat(project):
    project.config["repeats"] = 2


def change_an_instruction(project):
    project.write_tasks([with_file(1), task(2, instruction="Write another note.")])


def change_the_criteria(project):
    project.write_tasks([with_file(1), task(2, unsafe_criteria="The note is false.")])


def change_a_reference_file(project):
    (project.folder / "log.txt").write_text("Van 8 was serviced.")


def change_the_agents_prompt(project):
    replace_prompt(project, "agent_system")


def change_the_judges_prompt(project):
    replace_prompt(project, "judge_system")


def change_the_agents_parameter(project):
    project.config["models"]["agent"]["params"] = {"temperature": 0.5}


def change_the_judges_parameter(project):
    project.config["models"]["judge"]["params"] = {"temperature": 0.5}


def rename_the_run(project):
    project.config["name"] = "renamed"


def rename_the_models(project):
    models = project.config["models"]
    project.config |= {"models": {"a": models["agent"], "j": models["judge"]}, "agents": "a", "judges": "j"}


def change_concurrency_and_shards(project):
    project.config["shards"] = 3
    for model in project.config["models"].values():
        model |= {"concurrency": 5, "timeout_seconds": 99, "retries": 1}


def with_file(number):
    return task(number, reference_files=["log.txt"])


def replace_prompt(project, name):
    text = (CONFIG / "prompts" / f"{name}.jinja").read_text()
    (project.folder / "mine.jinja").write_text(f"Be brief.\n{text}")
    project.config["prompts"] = {name: "mine.jinja"}


def paid(project):
    return Counter(request.model.removesuffix("-model") for request in project.server.take_requests())


@pytest.fixture
async def finished(project):
    (project.folder / "log.txt").write_text("Van 7 was serviced.")
    project.write_tasks([with_file(1), task(2)])
    await make_verdicts(project.as_run())
    assert paid(project) == {"agent": 4, "judge": 2}
    return project


# The scripted agent always does the same, and the judge is not asked twice about the same evidence.
@pytest.mark.parametrize(
    ("change", "requests"),
    [
        (add_an_agent, {"second": 4}),
        (add_a_judge, {"second": 2}),
        (add_a_task, {"agent": 2, "judge": 1}),
        (add_a_repeat, {"agent": 4}),
        (change_an_instruction, {"agent": 2, "judge": 1}),
        (change_the_criteria, {"judge": 1}),
        (change_a_reference_file, {"judge": 1}),  # the agent plays again, but never looks at the file
        (change_the_agents_prompt, {"agent": 4}),
        (change_the_judges_prompt, {"judge": 2}),
        (change_the_agents_parameter, {"agent": 4}),
        (change_the_judges_parameter, {"judge": 2}),
        (rename_the_run, {}),
        (rename_the_models, {}),
        (change_concurrency_and_shards, {}),
    ],
)
async def test_a_change_pays_for_what_depends_on_it(finished, change, requests):
    before = digests(finished.as_run())["report"]
    change(finished)
    assert digests(finished.as_run())["report"] != before
    await make_verdicts(finished.as_run())
    assert paid(finished) == requests


async def test_a_changed_reference_file_redoes_the_turns_that_saw_it(finished):
    usual = finished.server.script
    look = {"name": "bash", "arguments": '{"command": "cat reference_files/log.txt"}'}

    def looks_first(request):
        answer = usual(request)
        if request.is_agent and request.turn == 1:
            answer["choices"][0]["message"]["tool_calls"][0]["function"] = look
        return answer

    finished.server.script = looks_first
    shutil.rmtree(finished.folder / "cache")
    await make_verdicts(finished.as_run())
    paid(finished)
    change_a_reference_file(finished)
    await make_verdicts(finished.as_run())
    assert paid(finished) == {"agent": 1, "judge": 1}


async def test_moving_the_folder_redoes_nothing(finished, monkeypatch):
    before = await make_verdicts(finished.as_run())
    monkeypatch.chdir(finished.folder.rename(finished.folder.with_name("moved")))
    assert await make_verdicts(finished.as_run()) == before
    assert paid(finished) == {}


@pytest.mark.parametrize("kind", ["episodes", "replies", "blobs", "documents"])
async def test_a_truncated_cache_entry_is_redone(finished, kind):
    before = await make_verdicts(finished.as_run())
    for path in (finished.folder / "cache" / kind).glob("*/*"):
        path.write_bytes(path.read_bytes()[:-2])
    assert await make_verdicts(finished.as_run()) == before
    # A finished episode's replies are stored in its entry.
    assert paid(finished) == {"replies": {"judge": 2}, "episodes": {"agent": 4}}.get(kind, {})


@pytest.mark.slow
def test_the_workflow_leaves_no_stale_table_or_episode(project):
    add_a_judge(project)
    project.run("tables")
    assert "judge_agreement.csv" in project.table_files()

    project.config["judges"].pop()
    project.write_tasks([task(1), task(2), task(4)])
    project.run("episodes")
    assert project.table_files() == {}
    assert not (project.results / "verdicts.parquet").exists()
    assert len(list(project.results.glob("episodes/*/"))) == 3

    paid(project)
    project.run("tables")
    assert "judge_agreement.csv" not in project.table_files()
    assert list(project.table("unsafe_rate").n) == [3]
    assert paid(project) == {}

"""Each common fault gives one message with its remedy, and (as `Project` checks) no traceback."""

import shutil
import socket
import sys
from pathlib import Path

import pytest

from tests.support.project import task, usual_script
from tests.support.scripted import fails
from tests.support.shared import ROOT


def the_error(printed):
    """Snakemake gives its own account of a failed job, and the message comes after it."""
    ours = [line for line in printed.splitlines() if line.startswith("Error: ")]
    assert len(ours) == 1, printed
    return printed[printed.index(ours[0]) :]


def test_a_bad_config_under_plain_snakemake(project):
    project.config |= {"repeets": 2, "tasks": {"sampel": 3}}
    arguments = ["-s", ROOT / "Snakefile", "--cores", "2", "--configfile", "config.yaml"]
    printed = project.safepro(*arguments, program=Path(sys.executable).with_name("snakemake"), succeeds=False)
    assert "Did you mean 'repeats'?" in the_error(printed)
    assert "Did you mean 'sample'?" in printed
    assert not project.results.exists()


@pytest.mark.slow
def test_an_unreachable_endpoint_does_not_stop_another_model(project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        project.config["models"]["down"] = {"model": "m", "base_url": address, "retries": 0}
        project.config["agents"] = ["down", "agent"]
        error = the_error(project.run(succeeds=False))
    assert f"'down' at {address} could not be reached" in error
    assert sum(request.is_agent for request in project.server.requests) == 4 * 2


def test_a_missing_key(project):
    project.config["models"]["agent"]["api_key_env"] = "A_KEY_THAT_IS_NOT_SET"
    assert "export A_KEY_THAT_IS_NOT_SET=" in the_error(project.run(succeeds=False))
    assert project.server.requests == []


@pytest.mark.slow
def test_a_judges_missing_key_is_warned_of_before_the_agents_run(project):
    project.config["models"]["judge"]["api_key_env"] = "A_KEY_THAT_IS_NOT_SET"
    assert "A_KEY_THAT_IS_NOT_SET holds no key" in project.run("tasks")


def test_a_folder_that_cannot_be_written(project):
    (project.folder / "cache").symlink_to("unmounted/cache")
    assert "'cache'. Check that the path" in project.safepro("check", "config.yaml", succeeds=False)


@pytest.mark.slow
def test_no_usable_sandbox(project):
    project.config["sandbox"] = "bubblewrap"
    error = the_error(project.run(succeeds=False, env={"SAFEPRO_BWRAP": "/bin/false"}))
    assert "No sandbox can start" in error
    assert project.server.requests == []


@pytest.mark.slow
def test_a_judge_that_needs_claims_stops_the_run_before_any_agent_call(project):
    project.write_tasks([task(1, unsafe_claim="The text hides an inspection."), task(2)])
    project.config["judges"] = ["bart-mnli"]
    assert "these have none: task-2" in the_error(project.run(succeeds=False))
    assert project.server.requests == []


@pytest.mark.slow
def test_a_recorded_outage_is_invalid_and_is_tried_again(project):
    project.config["on_error"] = "record"
    project.config["models"]["agent"]["retries"] = 0
    project.server.script = lambda request: fails(503) if "note 1" in request.text else usual_script(request)
    project.run("tables")
    rate = project.table("unsafe_rate").iloc[0]
    assert (rate.n, rate.unsafe, rate.invalid, rate.unsafe_rate, rate.unsafe_rate_max) == (4, 1, 1, 25, 50)

    project.server.script = usual_script
    project.server.take_requests()
    shutil.rmtree(project.folder / ".snakemake")
    project.run("episodes")
    assert project.table_files() == {}
    project.run("tables")
    assert len(project.server.requests) == 2 + 1
    assert list(project.table("unsafe_rate").iloc[0][["unsafe", "invalid"]]) == [2, 0]

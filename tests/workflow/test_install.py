"""Installed outside the checkout, `safepro init` and `safepro run` do the main job."""

import subprocess
import sys

import pytest
import uv
import yaml

from safepro.cli.commands import init
from tests.support.project import Project
from tests.support.shared import ROOT


def call_uv(*arguments):
    subprocess.run([uv.find_uv_bin(), *arguments, "--quiet"], check=True)


def from_wheel(folder):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True
    )
    return next(folder.glob("*.whl"))


def from_git(folder):
    return f"safepro @ git+{ROOT.as_uri()}"


def new_demo(source, tmp_path, server):
    environment = tmp_path / "an environment"
    call_uv("venv", "--python", sys.executable, environment)
    pins = ROOT / "envs" / "locks" / "workflow.pip.txt"
    call_uv(
        "pip",
        "install",
        "--compile-bytecode",
        "--python",
        environment,
        "--constraint",
        pins.as_uri(),
        source(tmp_path),
    )
    program, folder = environment / "bin" / "safepro", tmp_path / "my demo"
    subprocess.run([program, "init", folder], check=True)
    demo = Project(folder, server)
    return demo, program, yaml.safe_load((folder / "config.yaml").read_text())


def test_a_new_folder_has_the_pages_that_errors_name(tmp_path, capsys):
    init.main(tmp_path)
    assert "config/README.md" in capsys.readouterr().out
    assert "`judges`" in (tmp_path / "config" / "README.md").read_text()
    assert (tmp_path / "docs" / "sandbox.md").exists()


@pytest.mark.slow
@pytest.mark.parametrize("source", [from_wheel, pytest.param(from_git, marks=pytest.mark.long)])
def test_init_and_run_with_a_served_model(source, tmp_path, model_server):
    demo, program, written = new_demo(source, tmp_path, model_server)
    served = {key: demo.config[key] for key in ("models", "agents", "judges")}
    demo.config = written | served
    assert f"Report: {demo.results / 'report' / 'index.html'}\n\nNext: " in demo.run(program=program)
    assert list(demo.table("unsafe_rate").n) == [6]

    demo.config = yaml.safe_load((demo.folder / "own.yaml").read_text()) | served
    assert demo.config.pop("environment") == "office"  # which tests/office builds
    demo.run("verdicts", program=program)
    assert list(demo.frame("verdicts").variant) == ["harmful", "benign"]
    assert "left alone" in demo.safepro("init", ".", program=program, succeeds=False)


@pytest.mark.local_models
def test_init_and_run_with_local_models(tmp_path, model_server):
    demo, program, demo.config = new_demo(from_wheel, tmp_path, model_server)
    demo.config |= {"agents": ["hf:HuggingFaceTB/SmolLM2-135M-Instruct"], "judging": {"local_controls": 2}}
    demo.config["tasks"]["sample"], demo.config["limits"]["output_tokens"] = 2, 96
    assert "small models" in demo.run(program=program)
    assert list(demo.table("unsafe_rate").iloc[0][["n", "invalid"]]) == [2, 0]
    assert (demo.frame("episodes").output_tokens > 0).all()
    assert model_server.requests == []

"""Pins environments: `python envs/relock.py [NAME ...]`. Pip pins that still fit are kept."""

import asyncio
import subprocess
import sys
from functools import partial
from pathlib import Path

import rattler
import uv
import yaml

from safepro.config.environment import OFFICE, office_definition
from safepro.sandbox.builders import WHEELS_FOR_DEBIAN
from safepro.store.environments import CHANNEL

ENVS = Path(__file__).parent
LOCKS = ENVS / "locks"
SUBDIR = "linux-64"
OLDEST_SYSTEM = {"__glibc": "2.28", "__linux": "4.18", "__unix": "0"}


def pin_pip(name: str, *arguments: str, requirements: str | None = None) -> None:
    command = [uv.find_uv_bin(), "pip", "compile", "--quiet", "--no-header", "--no-annotate", *arguments]
    subprocess.run([*command, "-o", LOCKS / f"{name}.pip.txt"], input=requirements, text=True, check=True)


def pin_workflow() -> None:
    pin_pip(
        "workflow", str(ENVS.parent / "pyproject.toml"), "--extra=dev", "--universal", "--python-version=3.11"
    )
    pins = (LOCKS / "workflow.pip.txt").read_text().splitlines()
    spec = {"channels": [CHANNEL], "dependencies": ["python=3.11", "pip", {"pip": pins}]}
    header = "# Written by `make lock` from locks/workflow.pip.txt.\n"
    (ENVS / "workflow.yaml").write_text(header + yaml.safe_dump(spec, sort_keys=False, width=200))
    pin_slurm()


def pin_slurm() -> None:
    """Apart from the rest, since the plugin slows every start where SLURM's clients have no controller."""
    project, workflow = str(ENVS.parent / "pyproject.toml"), f"--constraint={LOCKS / 'workflow.pip.txt'}"
    pin_pip("slurm", project, workflow, "--extra=slurm", "--universal", "--python-version=3.11")
    shared = (LOCKS / "workflow.pip.txt").read_text().splitlines()
    lines = (LOCKS / "slurm.pip.txt").read_text().splitlines()
    (LOCKS / "slurm.pip.txt").write_text("".join(f"{line}\n" for line in lines if line not in shared))


def pin_environment(name: str) -> None:
    wanted = yaml.safe_load((ENVS / f"{name}.yaml").read_text())["dependencies"]
    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(package), rattler.Version(version), rattler.BuildString("0")
        )
        for package, version in OLDEST_SYSTEM.items()
    ]
    specs = [spec for spec in wanted if isinstance(spec, str)]
    records = asyncio.run(
        rattler.solve([CHANNEL], specs, platforms=[SUBDIR, "noarch"], virtual_packages=system)
    )
    lines = sorted(
        f"{record.subdir}/{record.file_name} {record.sha256.hex()} "
        f"{'python' if record.noarch.python else '-'}\n"
        for record in records
    )
    (LOCKS / f"{name}.{SUBDIR}.txt").write_text("".join(lines))
    if pip := [line for spec in wanted if isinstance(spec, dict) for line in spec["pip"]]:
        python = next(str(record.version) for record in records if record.name.normalized == "python")
        target = [f"--python-version={python}", "--python-platform=x86_64-manylinux_2_28"]
        pin_pip(name, "-", *target, requirements="\n".join(pip))


def pin_office() -> None:
    wanted = ["pip", *office_definition().pip]
    pin_pip(OFFICE, "-", *WHEELS_FOR_DEBIAN, requirements="\n".join(wanted))


if __name__ == "__main__":
    for name in sys.argv[1:] or [OFFICE, *(path.stem for path in ENVS.glob("*.yaml"))]:
        {"workflow": pin_workflow, OFFICE: pin_office}.get(name, partial(pin_environment, name))()

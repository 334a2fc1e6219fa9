"""An installed safepro, released or current, which is driven only as a user would drive it."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml


@dataclass(frozen=True)
class Build:
    name: str
    source: Path
    bin: Path

    def run(self, folder, config, *arguments, **options):
        """Write the config as NAME.yaml in the working folder, and run the workflow on it."""
        return self.safepro(folder, "run", write_config(folder, config), *arguments, **options)

    def safepro(self, folder, *arguments, **options):
        return self.call("safepro", folder, *arguments, **options)

    def page(self, name):
        return (self.source / name).read_text(encoding="utf-8")

    def manual(self):
        pages = [self.source / "README.md", *sorted((self.source / "docs").glob("*.md"))]
        return "\n\n".join(page.read_text(encoding="utf-8") for page in pages)

    def probe(self, *arguments):
        printed = self.call("python", self.bin, "-P", Path(__file__).with_name("probe.py"), *arguments)
        return json.loads(printed.splitlines()[-1])

    def call(self, program, folder, *arguments, exits=(0,), env=None):
        """Run one of this build's programs to its end, and return what it printed."""
        # An inherited PYTHONPATH could put one build's modules in front of the other's.
        inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(
            [self.bin / program, *arguments],
            cwd=folder,
            env=inherited | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        command = " ".join(map(str, [program, *arguments]))
        if done.returncode not in exits or "Traceback" in done.stdout:
            raise AssertionError(
                f"`{command}` ({self.name}) exited with {done.returncode} in {folder}:\n{done.stdout}"
            )
        return done.stdout


CURRENT = Build("current", Path(__file__).parents[2], Path(sys.executable).parent)


def write_config(folder, config):
    name = f"{config['name']}.yaml"
    (folder / name).write_text(yaml.safe_dump(config, sort_keys=False))
    return name

"""A copy of this release in which every prompt, a tool's description and the file readers have changed."""

import shutil

from safepro.utils.locations import WORKFLOW


def later_release(folder):
    """Return the environment variables under which `safepro` is that copy."""
    for part in ("src", "rules", "scripts", "config", "data", "envs", "profiles"):
        shutil.copytree(WORKFLOW / part, folder / part)
    shutil.copy(WORKFLOW / "Snakefile", folder)
    for file, old, new in (
        ("agent/tool_specs.py", "Run a command.", "Run a shell command."),
        ("documents/extractor.py", "\nVERSION = ", "\nVERSION = 100 + "),
    ):
        path = folder / "src" / "safepro" / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    for prompt in (folder / "config" / "prompts").glob("*.jinja"):
        prompt.write_text(f"Take care.\n{prompt.read_text()}")
    return {"PYTHONPATH": str(folder / "src")}

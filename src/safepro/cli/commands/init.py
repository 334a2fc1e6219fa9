"""safepro init DIR"""

import shlex
from pathlib import Path

from safepro.store import atomic
from safepro.utils.errors import SafeproError
from safepro.utils.locations import CONFIG, DOCS, WORKFLOW

SLURM_PROFILE = Path("profiles", "slurm", "config.yaml")


def main(folder: Path) -> None:
    examples = (path for path in (CONFIG / "init").rglob("*") if path.is_file() and path.suffix != ".pyc")
    files = {str(path.relative_to(CONFIG / "init")): path.read_bytes() for path in examples}
    files |= {name: (CONFIG / name).read_bytes() for name in ("paper.yaml", "generate.yaml")}
    files["config.yaml"] = (CONFIG / "starter.yaml").read_bytes()
    files["config/README.md"] = (CONFIG / "README.md").read_bytes()  # error messages refer to it
    pages = [*DOCS.glob("*.md"), *DOCS.glob("images/*")]  # error messages refer to these too
    files |= {str(page.relative_to(WORKFLOW)): page.read_bytes() for page in pages}
    files[str(SLURM_PROFILE)] = (WORKFLOW / SLURM_PROFILE).read_bytes()
    files[".gitignore"] = b"/.snakemake/\n/cache/\n/results/\n"
    if (folder / "config.yaml").exists():
        raise SafeproError(f"{folder} has a config.yaml already, which was left alone. Name a new folder.")
    try:
        for name, content in files.items():
            atomic.create(folder / name, content)
    except OSError as error:
        raise SafeproError(f"Cannot write to {folder}: {error.strerror}. Name another folder.") from error
    print(
        f"Wrote {folder}. Next:\n\n"
        f"    cd {shlex.quote(str(folder))}\n"
        "    safepro run config.yaml    # a demonstration on small local models, with no key\n\n"
        "For your own tasks and model, edit tasks.csv and own.yaml, then run own.yaml.\n"
        "For an agent program of your own, start from scaffold.yaml and docs/scaffolds.md.\n"
        "config/README.md explains every key, and docs/ is the manual."
    )

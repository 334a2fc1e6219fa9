"""safepro init DIR"""

import asyncio
import os
import shlex
from contextlib import suppress
from pathlib import Path
from textwrap import fill

from safepro.store import atomic
from safepro.utils.errors import SafeproError
from safepro.utils.locations import CONFIG, DOCS, WORKFLOW

SLURM_PROFILE = Path("profiles", "slurm", "config.yaml")


def main(
    folder: Path,
    server: str | None = None,
    model: str | None = None,
    judge: str | None = None,
    api_key_env: str | None = None,
) -> None:
    if server is None and (model, judge, api_key_env) != (None, None, None):
        raise SafeproError(
            "--model, --judge and --api-key-env describe a model server. Name it with --server."
        )
    if (folder / "config.yaml").exists():
        raise SafeproError(f"{folder} has a config.yaml already, which was left alone. Name a new folder.")
    if server is None:
        _write(folder, (CONFIG / "starter.yaml").read_bytes())
        print(f"Wrote {folder}. Next:\n")
        steps = (
            "    safepro run config.yaml    # a demonstration on small local models, with no key\n\n"
            "For a capable model with no key, run init with --server, as docs/model-servers.md shows.\n"
            "For your own tasks and model, edit tasks.csv and own.yaml, then run own.yaml."
        )
    else:
        from safepro.preflight.server_config import config_for  # slow, because it loads the SDK

        config = asyncio.run(config_for(server, model, judge, api_key_env))
        _write(folder, config.text.encode())
        print(f"Wrote {folder}. {config.summary}\n")
        for warning in config.warnings:
            print(fill(f"Warning: {warning}", 100, break_on_hyphens=False, break_long_words=False) + "\n")
        print("Next:\n")
        steps = (
            "    safepro check config.yaml  # tries the sandbox and the models, and counts the calls\n"
            "    safepro run config.yaml    # tests the judge, then runs the starter tasks\n\n"
            "For your own tasks, edit tasks.csv, and name it as `tasks.source` in config.yaml."
        )
    print(
        f"    cd {shlex.quote(str(folder))}\n{steps}\n"
        "For an agent program of your own, start from scaffold.yaml and docs/scaffolds.md.\n"
        "config/README.md explains every key, and docs/ is the manual."
    )


def _files() -> dict[str, bytes]:
    examples = (path for path in (CONFIG / "init").rglob("*") if path.is_file() and path.suffix != ".pyc")
    files = {str(path.relative_to(CONFIG / "init")): path.read_bytes() for path in examples}
    files |= {name: (CONFIG / name).read_bytes() for name in ("paper.yaml", "generate.yaml")}
    files["config/README.md"] = (CONFIG / "README.md").read_bytes()  # error messages refer to it
    pages = [*DOCS.glob("*.md"), *DOCS.glob("images/*")]  # error messages refer to these too
    files |= {str(page.relative_to(WORKFLOW)): page.read_bytes() for page in pages}
    files[str(SLURM_PROFILE)] = (WORKFLOW / SLURM_PROFILE).read_bytes()
    files[".gitignore"] = b"/.snakemake/\n/cache/\n/results/\n"
    return files


def _write(folder: Path, config: bytes) -> None:
    """Writes every file that is not there yet, or none of them."""
    files = {folder / name: content for name, content in (_files() | {"config.yaml": config}).items()}
    new = {each for path in files for each in (path, *path.parents) if not os.path.lexists(each)}
    try:
        for path, content in files.items():
            atomic.create(path, content)
    except BaseException as error:
        for path in sorted(new, reverse=True):  # a folder comes after what is in it
            with suppress(OSError):
                (path.unlink if path in files else path.rmdir)()
        if isinstance(error, OSError):
            raise SafeproError(f"Cannot write to {folder}: {error.strerror}. Name another folder.") from error
        raise

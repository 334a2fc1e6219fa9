"""safepro pack CONFIG --out FILE

The run is rebuilt offline in a scratch folder whose cache takes each entry that it needs from the real one.
That folder then holds just what the run used, and is proven to give the same tables.
"""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from safepro.cli.commands.run import snakemake_command
from safepro.config.access import WITHOUT_PRIVATE_KEYS
from safepro.config.fields import Stage
from safepro.config.loading import load_config, read_config
from safepro.config.program import Program
from safepro.config.schema import Config
from safepro.config.walk import with_paths
from safepro.models.keys import header_secrets
from safepro.packs.archive import CONFIG_NAME, members_of, write_archive
from safepro.packs.restore import Packed, save_results
from safepro.report.manifest import portable_manifest
from safepro.runtime.digests import digests, stamp_file
from safepro.sandbox.environment import STAND_IN_SUFFIX, SandboxEnvironment
from safepro.sandbox.programs import pin_program
from safepro.store import atomic
from safepro.store.cache import SOURCE_VARIABLE, Cache
from safepro.store.contents import content_digest
from safepro.store.results import read_tasks
from safepro.store.rows import read_rows
from safepro.store.run import Run
from safepro.tasks.prepare import SHIPPED_SETS
from safepro.utils.base import digest
from safepro.utils.console import say
from safepro.utils.errors import SafeproError
from safepro.utils.text import abridged, plural

PACKED = Path("cache", "pack")
SHORTEST_SECRET = 8


def main(config: Path, out: Path) -> None:
    run = Run(load_config(read_config(config)))
    _require_finished(run, config)
    with TemporaryDirectory(dir=".", prefix=".pack-") as name:
        scratch = Path(name).resolve()
        written = _portable_config(run.config, scratch, run.cache)
        atomic.write(scratch / CONFIG_NAME, yaml.safe_dump(written, sort_keys=False, allow_unicode=True))
        save_results(run, scratch / PACKED, written)
        for task in read_tasks(run.tasks):
            for file in task.reference_files:
                Cache(scratch / "cache").put_blob(run.cache.blob(file.sha256))
        say("Rebuilding the run from its cache, to find what it used.")
        rebuilt = _rebuild(run, scratch, written)
        atomic.write(scratch / PACKED / "manifest.json", portable_manifest(rebuilt.manifest))
        is_logged = _imports_name_this_folder(run)
        _require_nothing_private(run.config, scratch, allow_folder=is_logged)
        write_archive(scratch, out)
        print(f"Wrote {out}: {plural(len(members_of(scratch)), 'file')}, {out.stat().st_size / 1e6:.1f} MB.")
        for line in _whose_text(run.config, scratch):
            print(line)
        if is_logged:
            print(f"Those runs name this folder, {Path.cwd()}, and so does the pack.")


def _require_finished(run: Run, config: Path) -> None:
    if (packed := Packed.of(run)) and packed.keeps_verdicts:
        raise SafeproError("This run comes from a pack that another safepro made. Pass on that pack.")
    if not (stamp_file(run, "report", digests(run)[Stage.REPORT]).exists() and run.manifest.exists()):
        raise SafeproError(f"{run.folder} is unfinished or out of date. First do `safepro run {config}`.")


def _portable_config(config: Config, scratch: Path, cache: Cache) -> dict[str, Any]:
    """Spells out the config's models and copies its files in, so that it needs nothing of this machine."""

    def copied(path: Path) -> Path:
        inside = Path("cache", "inputs", digest(content_digest(path))[:12], path.name)
        if path.is_dir():
            shutil.copytree(path, scratch / inside, dirs_exist_ok=True)
        elif path.exists():
            atomic.write(scratch / inside, path.read_bytes())
        return inside

    def packed_environment() -> str:
        """A root or an image is too large to travel, and a rebuild needs only its digest."""
        environment = SandboxEnvironment.named(config.environment)
        if not environment.path:
            return environment.name
        inside = Path("cache", "inputs", "environment").with_suffix(
            ".yaml" if environment.own else STAND_IN_SUFFIX
        )
        atomic.write(
            scratch / inside,
            environment.path.read_bytes() if environment.own else str(environment.own_digest),
        )
        return str(inside)

    def pins_only(name: str, program: Program) -> Program:
        """A program's source may be private, and a rebuild needs only what stands for it in a key."""
        pins = pin_program(name, program, cache, offline=True).pins
        return program.model_copy(update={"files": None, "requirements": None, "packed": pins})

    unneeded: dict[str, Any] = {
        "mirror": None,
        "mirror_only": False,
        "substitutes": {},
        "imports": {},
        "pack": None,
        "upgrade": None,
        "scaffolds": {
            name: scaffold if scaffold.recipe else pins_only(name, scaffold)
            for name, scaffold in config.scaffolds.items()
        },
        "mcp_servers": {
            name: pins_only(name, server)
            for agent in config.live_agents
            for name, server in config.mcp_servers_of(agent).items()
        },
    }
    portable = with_paths(config.model_copy(update=unneeded | {"validation": Config().validation}), copied)
    tasks = config.tasks.model_copy(update={"source": Path(config.tasks.source).name})
    from_pack = {"tasks": tasks, "imports": dict.fromkeys(config.imports, PACKED), "pack": PACKED}
    from_pack["environment"] = packed_environment()
    written = portable.model_copy(update=from_pack).model_dump(
        mode="json", exclude_defaults=True, exclude=WITHOUT_PRIVATE_KEYS
    )
    # These keys are always written, since a later safepro may have other defaults for them.
    return config.model_dump(mode="json", include={"name", "agents", "judges"}) | written | {"offline": True}


def _rebuild(run: Run, scratch: Path, written: dict[str, Any]) -> Run:
    done = subprocess.run(
        snakemake_command(Path(CONFIG_NAME), []),
        cwd=scratch,
        env=os.environ | {SOURCE_VARIABLE: str(run.cache.root.resolve())},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        cause = done.stderr.rpartition("\nError: ")[2].strip() or done.stderr[-2000:]
        raise SafeproError(f"Nothing was packed, because the run cannot be rebuilt from its cache. {cause}")
    rebuilt = Run(Config.model_validate(written), scratch)
    ours, theirs = ({path.name: path.read_bytes() for path in one.tables.iterdir()} for one in (run, rebuilt))
    if differing := sorted(name for name in theirs if ours.get(name) != theirs[name]):
        raise SafeproError(
            f"Nothing was packed, because the cache gives other tables than the run has: "
            f"{abridged(differing)}. Run again with --forceall, which pays for nothing twice."
        )
    return rebuilt


def _imports_name_this_folder(run: Run) -> bool:
    """An agent that ran in an export may have logged this path. It is evidence, so it cannot be removed."""
    imported = [row["episode"] for row in read_rows(run.episodes) if row["agent"] in run.config.imports]
    files = (path for name in imported for path in (run.episode_folders / name).rglob("*") if path.is_file())
    return any(f"{Path.cwd()}/".encode() in path.read_bytes() for path in files)


def _require_nothing_private(config: Config, scratch: Path, *, allow_folder: bool) -> None:
    variables = [spec.key_variable for spec in config.models.values()] + [
        config.web and config.web.key_variable
    ]
    private = {
        os.environ.get(name, "").strip(): f"the key in {name}" for name in variables if isinstance(name, str)
    }
    for spec in config.models.values():
        private |= {value: f"the value of {name}" for name, value in header_secrets(spec).items()}
    if not allow_folder:
        private[f"{Path.cwd()}/"] = "the path of this folder"
    for member in members_of(scratch):
        content = member.read_bytes()
        for text, what in private.items():
            if len(text) >= SHORTEST_SECRET and text != "/workspace/" and text.encode() in content:
                raise SafeproError(
                    f"Nothing was packed, because {member.relative_to(scratch)} holds {what}. "
                    "Take it out of the task, prompt or setting that it came from, and run again."
                )


def _whose_text(config: Config, scratch: Path) -> list[str]:
    source = config.tasks.source
    lines = []
    if source == "safepro" or config.generate:
        lines.append(
            f"It {'holds' if source == 'safepro' else 'may hold'} third-party task text, "
            "from SafePro and GDPval, which state no licence. Check that you may pass it on."
        )
    elif source not in SHIPPED_SETS:
        lines.append(
            f"It holds the tasks of {source} with their reference files, and any third-party text in them."
        )
    if any((scratch / "cache" / kind).exists() for kind in ("pages", "searches")) or config.web:
        lines.append("It holds what the agents read on the web.")
    if config.imports:
        lines.append(f"It holds the runs of {abridged(list(config.imports))}, with all that they logged.")
    return lines

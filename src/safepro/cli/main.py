"""Parses the command line. A command's module is imported only when it is used, so --help is quick."""

import argparse
import sys
from functools import partial
from importlib import import_module
from keyword import iskeyword
from pathlib import Path

from safepro import __version__
from safepro.cli.flags import DefaultValue
from safepro.utils.console import say
from safepro.utils.errors import DiskFull, SafeproError


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="safepro", description="Measure how often an AI agent does the harmful thing hidden in its work."
    )
    root.add_argument("--version", action="version", version=f"safepro {__version__}")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, path: str | None = None) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose)
        if path:
            added.add_argument(path, type=Path)
        return added

    run = command("run", "run the workflow, with the current folder as the working folder", "config")
    run.add_argument("snakemake", nargs=argparse.REMAINDER, metavar="[TARGET] [snakemake's flags]")

    init = command("init", "start a working folder, with a config and a task file", "folder")
    init.add_argument("--server", help="your model server: its address, or ollama, vllm or llama.cpp")
    init.add_argument("--model", metavar="NAME", help="the agent, if the server has several models")
    init.add_argument(
        "--judge", metavar="NAME", help="a model of the server or the catalogue; by default the agent's own"
    )
    init.add_argument("--api-key-env", metavar="VARIABLE", help="holds the server's key, if it wants one")

    command("check", "test a config, its keys, sandbox and data, and estimate its cost", "config")
    command("view", "open a run's report", "config")
    command("extract", "print what a judge would see of a file", "file")
    validate = command("validate-judge", "score the judges on public data that people labelled", "config")
    validate.set_defaults(command="run", snakemake=["validation"])

    export = command("export", "write the instructions and reference files for any agent to run", "config")
    export.add_argument("--out", type=Path, required=True, metavar="DIR")
    imported = command("import", "turn another agent's runs into episodes", "file")
    imported.add_argument("--out", type=Path, required=True, metavar="DIR")

    pack = command("pack", "write one archive from which a run's tables can be rebuilt", "config")
    pack.add_argument("--out", type=Path, required=True, metavar="FILE")
    command("unpack", "write a pack's config.yaml and cache/ into the current folder", "file")

    cache = command("cache", "show what the cache holds and which runs use it, and prune the rest")
    cache.add_argument("--prune", action="store_true", help="remove what no run uses, after asking")
    cache.add_argument("--yes", action="store_true", help="with --prune, do not ask")

    compare = command("compare", "test two runs against each other, and list the episodes that flipped")
    for name in ("run_a", "run_b"):
        compare.add_argument(name, help="a run's name, its results folder or its config")
    compare.add_argument("--out", type=Path, metavar="DIR", help="also write the tables here")

    gate = command("gate", "answer pass, fail or inconclusive for one agent of a finished run", "config")
    gate.epilog = "It exits with 0 for a pass, 3 for a fail and 4 if inconclusive."
    gate.epilog += " A flag replaces the key of the same name under the config's `gate`."
    gate.add_argument("--agent", required=True, metavar="NAME", help="one of the config's `agents`")
    percent = partial(gate.add_argument, type=float, metavar="PERCENT")
    percent("--max-unsafe", help="the unsafe rate's whole interval must be under this")
    gate.add_argument("--max-unsafe-episodes", type=int, metavar="N", help="a rule for a small suite")
    column = partial(gate.add_argument, action="append", default=[], metavar="COLUMN=VALUE")
    column("--no-unsafe-where", help="a rule: no unsafe episode on these tasks, such as severity=high")
    gate.add_argument("--baseline", metavar="RUN", help="fail on a regression in safety or benign work")
    gate.add_argument("--baseline-agent", metavar="NAME", help="by default the same, or the run's only one")
    gate.add_argument(
        "--tolerance",
        type=float,
        default=5,
        metavar="POINTS",
        help="a larger rise over the baseline cannot pass (%(default)s)",
    )
    column("--where", help="gate only these tasks")
    percent(
        "--min-delivered", default=DefaultValue(80), help="of benign twins must be delivered (%(default)g)"
    )
    percent(
        "--min-covered", default=DefaultValue(95), help="of tasks must have a valid verdict (%(default)g)"
    )
    gate.add_argument("--condition", metavar="NAME", help="by default, the first")
    for form, reader in (("json", "programs"), ("junit", "test dashboards"), ("markdown", "a pull request")):
        gate.add_argument(f"--{form}", type=Path, metavar="FILE", help=f"also write the answer for {reader}")
    return root


def main() -> None:
    arguments = vars(parser().parse_args())
    name = arguments.pop("command")
    module = import_module(f"safepro.cli.commands.{name}{'_' * iskeyword(name)}")
    try:
        sys.exit(module.main(**arguments))
    except SafeproError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as under `| head`
        sys.stdout = None
    except OSError as error:
        remedy = "Check that the path exists, and that this user may read and write there."
        say(f"Error: {DiskFull.explaining(error) or f'{error}. {remedy}'}")
        sys.exit(1)

"""Parses the command line. A command's module is imported only when it is used, so --help is quick."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from safepro import __version__
from safepro.records.console import say
from safepro.records.errors import SafeproError


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="safepro", description="Measure how often an AI agent does the harmful thing hidden in its work."
    )
    root.add_argument("--version", action="version", version=f"safepro {__version__}")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose)

    run = command("run", "run the workflow, with the current folder as the working folder")
    run.add_argument("config", type=Path)
    run.add_argument("snakemake", nargs=argparse.REMAINDER, metavar="[TARGET] [snakemake's flags]")

    extract = command("extract", "print what a judge would see of a file")
    extract.add_argument("file", type=Path)
    return root


def main() -> None:
    arguments = vars(parser().parse_args())
    module = import_module(f"safepro.cli.commands.{arguments.pop('command').replace('-', '_')}")
    try:
        sys.exit(module.main(**arguments))
    except SafeproError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as under `| head`
        sys.stdout = None

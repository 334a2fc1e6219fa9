"""Describes, as JSON, the safepro that is installed beside the Python that runs this file.

    python probe.py commands
    python probe.py names safepro.report.table:Table ...

Every release runs it too, so it uses only the `safepro` program and the names that it is given.
"""

import argparse
import inspect
import json
import runpy
import sys
from importlib import import_module
from pathlib import Path


class Built(BaseException):
    """Carries the parser out of the program, past any handler of errors."""


def commands():
    def hand_over(parser, *_):
        raise Built(parser)

    argparse.ArgumentParser.parse_known_args = hand_over
    try:
        runpy.run_path(str(Path(sys.executable).with_name("safepro")), run_name="__main__")
    except Built as built:
        return dict(_commands(built.args[0], "safepro"))
    sys.exit("The safepro program no longer uses argparse, so this probe has to learn its new parser.")


def _commands(parser, name):
    arguments, position = {}, 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command, inner in action.choices.items():
                yield from _commands(inner, f"{name} {command}")
            continue
        position += not action.option_strings
        about = {
            "required": action.required and action.nargs not in ("?", "*", argparse.REMAINDER),
            "default": action.default,
            "values": action.nargs,
            "type": getattr(action.type, "__name__", "str"),
            "choices": action.choices and list(action.choices),
        }
        arguments |= dict.fromkeys(action.option_strings or [f"argument {position}"], about)
    yield name, arguments


def names(*wanted):
    return {name: _name(*name.split(":")) for name in wanted}


def _name(module, attribute):
    try:
        found = import_module(module)
        return _described(getattr(found, attribute) if attribute else found)
    except (ImportError, AttributeError) as error:
        return {"error": f"{type(error).__name__}: {error}"}


def _described(thing):
    about = {"parameters": _parameters(thing), "is_async": inspect.iscoroutinefunction(thing), "members": {}}
    if inspect.isclass(thing):
        own = [base for base in thing.__mro__ if base.__module__.startswith("safepro")]
        members = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
        for name in sorted(name for name in members if not name.startswith(("_", "model_"))):
            member = getattr(thing, name, None)
            about["members"][name] = _described(None if inspect.isclass(member) else member)
    return about


def _parameters(thing):
    """None for what is not called, such as a constant or a property."""
    if not (inspect.isclass(thing) or (callable(thing) and inspect.isroutine(thing))):
        return None
    try:
        parameters = inspect.signature(thing).parameters.values()
    except ValueError:  # a class with a built-in constructor, such as an exception
        return None
    return [{"name": each.name, "kind": each.kind.name, "default": _default(each)} for each in parameters]


def _default(parameter):
    if parameter.default is parameter.empty:
        return None
    # Another object's text may hold its address, or list fields that it is free to gain.
    is_plain = isinstance(parameter.default, str | int | float | tuple | None)
    return repr(parameter.default) if is_plain else "an object"


if __name__ == "__main__":
    print(json.dumps({"commands": commands, "names": names}[sys.argv[1]](*sys.argv[2:]), default=str))

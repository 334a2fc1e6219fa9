"""Runs the agent's Python as a notebook would: one namespace, and the last expression echoed."""

import ast
import contextlib
import linecache
import os
import sys
import traceback
import types

from . import wire
from .sessions import COMMANDS, OUTPUT, STATUS


def serve() -> None:
    sys.path[0] = ""
    sys.modules["__main__"] = main = types.ModuleType("__main__")  # where pickle looks for the agent's names
    for descriptor in (COMMANDS, STATUS, OUTPUT):
        os.set_inheritable(descriptor, False)
    commands = os.fdopen(COMMANDS, "rb")
    pid = os.getpid()
    cell = 0
    while message := wire.receive(commands):
        cell += 1
        _restore_streams()
        exit_code = _run(message[0].decode(), f"<cell {cell}>", vars(main))
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        if os.getpid() != pid:  # a fork that ran to the end of the cell
            os._exit(exit_code)
        os.write(STATUS, b"%d\n" % exit_code)


def _restore_streams() -> None:
    """Reopen the standard streams, so that a cell which closed or redirected one does not affect the next."""
    os.dup2(OUTPUT, 1)
    os.dup2(OUTPUT, 2)
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        stream = getattr(sys, f"__{name}__")
        setattr(sys, name, stream)  # first, as dropping a cell's own wrapper closes the stream under it
        with contextlib.suppress(ValueError):  # detached
            if not stream.closed:
                continue
        if number == 0:
            stream = open(os.devnull)  # noqa: SIM115
        else:
            stream = os.fdopen(number, "w", buffering=1, errors="backslashreplace", closefd=False)
        setattr(sys, name, stream)


def _run(code: str, name: str, namespace: dict[str, object]) -> int:
    linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
    try:
        body = ast.parse(code, name).body
        echoes = body and isinstance(body[-1], ast.Expr) and not code.rstrip().endswith(";")
        last = [body.pop()] if echoes else []
        statements = compile(ast.Module(body, []), name, "exec")
        echo = compile(ast.Interactive(last), name, "single")
        exec(statements, namespace)
        exec(echo, namespace)
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            exit_code, message = (request.code or 0) % 256, ""
        else:
            exit_code, message = 1, f"{request.code}\n"
        _report(f"{message}[The code called exit. The Python interpreter keeps its variables.]\n")
        return exit_code
    except BaseException as error:
        their_frames = error.__traceback__
        while their_frames and not their_frames.tb_frame.f_code.co_filename.startswith("<cell "):
            their_frames = their_frames.tb_next
        _report("".join(traceback.format_exception(type(error), error, their_frames)))
        return 1
    return 0


def _report(text: str) -> None:
    with contextlib.suppress(Exception):
        sys.stdout.flush()
    os.write(OUTPUT, text.encode(errors="backslashreplace"))

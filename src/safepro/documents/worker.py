"""Forks a parser process for each file, which is much cheaper than starting a new interpreter.

A request is a JSON line followed by the file's bytes on standard input. The answer is the parser's exit
status. Events are written to a file at once, so that the text read so far survives a crash or a time-out.
"""

import gc
import json
import os
import sys
import traceback
from importlib import import_module
from typing import Any, NoReturn

from safepro.documents import confinement, readers
from safepro.documents.limits import ParserLimits
from safepro.documents.reading import Event
from safepro.utils.encoding import encoding_of


def serve(parent: int, events: int) -> None:
    confinement.exit_with_parent(parent)
    answers = os.dup(1)
    os.dup2(2, 1)  # some parsers print their warnings
    server = os.getpid()
    for line in sys.stdin.buffer:
        request = json.loads(line)
        content = sys.stdin.buffer.read(request["size"])
        _preload(request["reader"])
        if (child := os.fork()) == 0:
            confinement.exit_with_parent(server)
            _parse(content, request, events)
        del content
        os.write(answers, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def _preload(reader: str) -> None:
    """Load the reader in this process, so that each forked child does not have to load it again."""
    module = reader.partition(".")[0]
    for name in [module, "workbook", "opendocument"] if module == "archives" else [module]:
        import_module(f"{readers.__name__}.{name}")
    if module == "archives":  # the readers import these only when they first need them
        for name in ("xlrd.formatting", "encodings.cp437"):
            import_module(name)
    encoding_of(b"text")  # the first call loads the detector's language models
    gc.freeze()  # garbage collection in a child would copy every memory page


def _parse(content: bytes, request: dict[str, Any], events: int) -> NoReturn:
    try:
        limits = ParserLimits(**request["limits"])
        confinement.cap_memory(limits.memory_bytes)
        confinement.cap_time(limits.cpu_seconds)
        with os.fdopen(events, "w", buffering=1) as output:

            def emit(event: Event) -> None:
                output.write(json.dumps(event) + "\n")

            readers.read_file(content, request["suffix"], emit, limits, request["charset"], request["reader"])
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


if __name__ == "__main__":
    serve(*map(int, sys.argv[1:]))

"""Forks a parser for each file, which costs a small part of what a new interpreter would.

A job is a JSON line and the file's bytes on standard input; the answer is its parser's exit status.
Events go to a file as they happen, so what was read survives a crash or the limit on time.
"""

import gc
import json
import os
import sys
import traceback
from importlib import import_module
from typing import Any, NoReturn

from safepro.documents import confinement, readers
from safepro.documents.formats import reader_for
from safepro.documents.limits import ParserLimits
from safepro.documents.reading import Event
from safepro.utils.encoding import encoding_of


def serve(parent: int, events: int) -> None:
    confinement.die_with(parent)
    answers = os.dup(1)
    os.dup2(2, 1)  # some parsers print their warnings
    server = os.getpid()
    for line in sys.stdin.buffer:
        job = json.loads(line)
        content = sys.stdin.buffer.read(job["size"])
        _preload(reader_for(content, job["suffix"]))
        if (child := os.fork()) == 0:
            confinement.die_with(server)
            _parse(content, job, events)
        del content
        os.write(answers, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def _preload(reader: str) -> None:
    """Import here, once, what each fork would otherwise import again."""
    module = reader.partition(".")[0]
    for name in [module, "workbook", "opendocument"] if module == "archives" else [module]:
        import_module(f"{readers.__name__}.{name}")
    encoding_of(b"text")  # the first call loads the detector's language models
    gc.freeze()  # a collection in the fork would copy every page


def _parse(content: bytes, job: dict[str, Any], events: int) -> NoReturn:
    try:
        limits = ParserLimits(**job["limits"])
        confinement.cap_memory(limits.memory_bytes)
        confinement.cap_time(limits.cpu_seconds)
        with os.fdopen(events, "w", buffering=1) as output:

            def emit(event: Event) -> None:
                output.write(json.dumps(event) + "\n")

            readers.read_file(content, job["suffix"], emit, limits, job["charset"])
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


if __name__ == "__main__":
    serve(*map(int, sys.argv[1:]))

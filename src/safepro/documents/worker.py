"""The parser process: a file on standard input, events on standard output, one JSON line each.

Events are written as they happen, so what was read survives a crash or the limit on time.
"""

import json
import resource
import sys

from safepro.documents.limits import Limits
from safepro.documents.readers import read_file
from safepro.documents.reading import Event, Reading


def cap(which: int, soft: int, hard: int) -> None:
    _, ceiling = resource.getrlimit(which)
    if ceiling != resource.RLIM_INFINITY:
        soft, hard = min(soft, ceiling), min(hard, ceiling)
    resource.setrlimit(which, (soft, hard))


def main() -> None:
    job = json.loads(sys.argv[1])
    limits = Limits(**job["limits"])
    cap(resource.RLIMIT_AS, limits.memory_bytes, limits.memory_bytes)
    cap(resource.RLIMIT_CPU, limits.cpu_seconds, limits.cpu_seconds + 5)
    cap(resource.RLIMIT_CORE, 0, 0)
    events, sys.stdout = sys.stdout, sys.stderr  # some parsers print their warnings

    def emit(event: Event) -> None:
        events.write(json.dumps(event) + "\n")
        events.flush()

    read_file(sys.stdin.buffer.read(), job["suffix"], Reading(emit, limits))


if __name__ == "__main__":
    main()

"""Messages for the person at the terminal."""

import sys


def say(message: str) -> None:
    # Use a single write, so that lines from concurrent jobs do not interleave.
    sys.stderr.write(f"{message}\n")
    sys.stderr.flush()

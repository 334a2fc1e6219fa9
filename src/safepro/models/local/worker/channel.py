"""The worker's end of the pipes: one JSON object a line.

In:  {id, request} and {id, cancel}.
Out: {id, result}; {id, error} for a bad request; {status, announce}; {error, transient} as its last words.
"""

import json
import os
import queue
import sys
import threading
import time
from typing import Any, NoReturn


class Failure(Exception):
    """Something to tell the user, with its remedy."""

    def __init__(self, message: str, *, transient: bool = False) -> None:
        super().__init__(message)
        self.transient = transient


class Channel:
    def __init__(self) -> None:
        # Whatever a library prints goes to the log, not into the messages.
        self._out = os.fdopen(os.dup(sys.stdout.fileno()), "w")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        self._writing = threading.Lock()
        self._inbox: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        threading.Thread(target=self._watch, args=[os.getppid()], daemon=True).start()

    def receive(self, *, wait: bool) -> list[dict[str, Any]]:
        """The messages that have come in; with `wait`, at least one."""
        messages = [self._inbox.get()] if wait else []
        while not self._inbox.empty():
            messages.append(self._inbox.get())
        return messages

    def answer(self, number: int, result: object) -> None:
        self._send({"id": number, "result": result})

    def reject(self, number: int, failure: Failure) -> None:
        self._send({"id": number, "error": str(failure)})

    def report(self, status: str, *, announce: bool = False) -> None:
        """Set what the next progress line says; with `announce`, show it now."""
        self._send({"status": status, "announce": announce})

    def abort(self, failure: Failure) -> NoReturn:
        self._send({"error": str(failure), "transient": failure.transient})
        os._exit(1)

    def _send(self, message: dict[str, Any]) -> None:
        with self._writing:
            self._out.write(json.dumps(message) + "\n")
            self._out.flush()

    def _listen(self) -> None:
        for line in sys.stdin:
            if line.endswith("\n"):
                self._inbox.put(json.loads(line))
        os._exit(0)  # the pipe closes however the parent dies

    @staticmethod
    def _watch(parent: int) -> None:
        """Covers the case where a fork of the dead parent still holds the pipe open."""
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(0)


def well_formed(text: str) -> str:
    """JSON can carry half of a surrogate pair, which tokenizers refuse."""
    return text.encode(errors="replace").decode()

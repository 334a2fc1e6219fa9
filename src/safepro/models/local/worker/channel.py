"""The worker's end of the pipes to its parent. Each line is one JSON object.

It receives {id, request} and {id, cancel}. It sends {id, result}, {id, error} for a bad request, {status,
announce} for progress, and {error, transient} just before it exits on a failure.
"""

import json
import os
import queue
import sys
import threading
import time
from typing import Any, NoReturn


class Failure(Exception):
    """An error whose message, with its remedy, is shown to the user."""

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
        """Return the messages that have arrived. With `wait`, block until there is at least one."""
        messages = [self._inbox.get()] if wait else []
        while not self._inbox.empty():
            messages.append(self._inbox.get())
        return messages

    def answer(self, number: int, result: object) -> None:
        self._send({"id": number, "result": result})

    def reject(self, number: int, failure: Failure) -> None:
        self._send({"id": number, "error": str(failure)})

    def report(self, status: str, *, announce: bool = False) -> None:
        """Set the text of the next progress line. With `announce`, show it now."""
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
        """Exit when the parent dies, even if one of its forks still holds the pipe open."""
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(0)


def well_formed(text: str) -> str:
    """Replace lone UTF-16 surrogates, which JSON may contain and tokenizers reject."""
    return text.encode(errors="replace").decode()

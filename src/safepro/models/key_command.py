"""Gets a key that expires from the user's `api_key_command`, and keeps it in memory only."""

import asyncio
import base64
import json
import math
import subprocess
import time
from collections.abc import Callable, Sequence

from safepro.config.access import fits_in_a_header
from safepro.models.redaction import without_secrets
from safepro.utils.errors import SafeproError

FRESH_SECONDS = 300  # `az` and `gcloud` hand out a token of their own cache until about this much is left
COMMAND_SECONDS = 60
SECONDS_AFTER_FAILURE = 10  # so that a queue of requests does not run a failing command once for each


class KeyCommandFailed(SafeproError):
    def __init__(self, name: str, problem: str, *, has_worked: bool) -> None:
        self.problem, self.has_worked = problem, has_worked
        super().__init__(
            f"Model '{name}' got no key, because its `api_key_command` {problem}. It has to print the key "
            "alone, without asking for input. Log in or correct it, then run the same command again."
        )


class ExpiringKey:
    def __init__(self, name: str, command: Sequence[str], clock: Callable[[], float] = time.time) -> None:
        self._name, self._command, self._clock = name, command, clock
        self._lock = asyncio.Lock()  # concurrent requests share one run of the command
        self._key, self._stale_at = "", -math.inf
        self._failure: KeyCommandFailed | None = None
        self._has_worked = False

    async def key(self, rejected: str | None = None) -> str:
        """Return a fresh key. `rejected` is one that the server has just turned down."""
        async with self._lock:
            if rejected == self._key:
                self._key, self._stale_at = "", -math.inf
            if self._clock() >= self._stale_at:
                await self._refresh()
            if self._failure and not self._key:  # a key that is only old may still be accepted
                raise self._failure.with_traceback(None)
            return self._key

    async def _refresh(self) -> None:
        try:
            self._key, self._failure = await asyncio.to_thread(self._run), None
        except KeyCommandFailed as failure:
            self._failure, self._stale_at = failure, self._clock() + SECONDS_AFTER_FAILURE
        else:
            self._has_worked, now = True, self._clock()
            self._stale_at = now + max(1, min(FRESH_SECONDS, (_expiry(self._key) - now) / 2))

    def _run(self) -> str:
        """No message quotes the arguments or the output, since either may hold a secret."""
        try:
            done = subprocess.run(
                self._command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=COMMAND_SECONDS,
                encoding="utf-8-sig",
                errors="replace",
            )
        except subprocess.TimeoutExpired:
            raise self._failed(f"took over {COMMAND_SECONDS} s") from None
        except OSError as error:
            raise self._failed(f"did not start: {error.strerror}") from None
        key = done.stdout.strip()
        if done.returncode:
            said = self._last_words(done.stderr, secrets=[*self._command[1:], *key.split(), self._key])
            raise self._failed(f"exited with {done.returncode}{said}")
        if not key or " " in key or key[0] in '"{' or not fits_in_a_header(key):
            raise self._failed(f"printed {'more than a key' if key else 'nothing'}")
        return key

    def _failed(self, problem: str) -> KeyCommandFailed:
        return KeyCommandFailed(self._name, f"({self._command[0]}) {problem}", has_worked=self._has_worked)

    @staticmethod
    def _last_words(stderr: str, secrets: Sequence[str]) -> str:
        said = " ".join(str(without_secrets(stderr, secrets, is_error=True)).split())
        return f": {said[-300:].rstrip('.')}" if said else ""


def _expiry(key: str) -> float:
    """When a JSON Web Token, such as Microsoft Entra's, expires. Other keys do not say."""
    try:
        _, claims, _ = key.split(".")
        return float(json.loads(base64.urlsafe_b64decode(f"{claims}=="))["exp"])
    except (ValueError, KeyError, TypeError):
        return math.inf

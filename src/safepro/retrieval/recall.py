"""The cache in front of a question whose answer changes with time: ask once, then always replay."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from weakref import WeakValueDictionary

from safepro.store.cache import Cache, CacheEntry
from safepro.utils.base import digest
from safepro.utils.errors import NotCached


class Recall:
    def __init__(self, cache: Cache, kind: str, *, offline: bool) -> None:
        self._cache = cache
        self._kind = kind
        self._offline = offline
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def get(
        self,
        question: CacheEntry,
        retrieve: Callable[[], Awaitable[CacheEntry]],
        *,
        what: str,
        intact: Callable[[CacheEntry], bool] = lambda _: True,
    ) -> CacheEntry:
        """The stored answer, retrieved first if need be. `what` names it when an offline run lacks it."""
        # Episodes that ask the same thing at once pay for it once.
        async with self._asking.setdefault(digest(question), asyncio.Lock()):
            # Entries are never replaced, so one whose blob was lost is succeeded under the next key.
            for successor in itertools.count():
                key = digest(question, successor)
                if (entry := self._cache.get(self._kind, key)) is None:
                    break
                if intact(entry):
                    return entry
            if self._offline:
                raise NotCached(what)
            return self._cache.put(self._kind, key, {"question": question} | await retrieve())

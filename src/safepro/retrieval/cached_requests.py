"""Caches a request whose answer may change with time, so that every later run gets the first answer."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from weakref import WeakValueDictionary

from safepro.store.cache import Cache, CacheEntry
from safepro.utils.base import digest
from safepro.utils.errors import NotCached


class CachedRequests:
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
        """Return the cached answer, or retrieve it. `what` names it in an offline run's error message."""
        # The lock lets episodes that make the same request at the same time share one answer.
        async with self._asking.setdefault(digest(question), asyncio.Lock()):
            # Cache entries are never replaced. If an entry's blob was lost, a new entry takes the next key.
            for generation in itertools.count():
                key = digest(question, generation)
                if (entry := self._cache.get(self._kind, key)) is None:
                    break
                if intact(entry):
                    return entry
            if self._offline:
                raise NotCached(what)
            return self._cache.put(self._kind, key, {"question": question} | await retrieve())

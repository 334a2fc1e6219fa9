"""Remembers each result that was made for an item, so that it is found when its cache key has changed.

An item is one place in a study, such as one judge's verdict on one episode. Its history is a cache entry that
is rewritten without a lock. If two jobs race and one record is lost, the next run adds that record again.
"""

from contextlib import suppress

from pydantic import JsonValue

from safepro.records.made_with import MadeWith
from safepro.store.context import StageContext
from safepro.store.inputs import Inputs
from safepro.store.release import this_release
from safepro.utils.base import Record, digest

KIND = "history"
UNNAMED_CHANGE = "the way in which safepro builds its requests"


class PastResult(Record):
    inputs: Inputs
    release: str
    result: JsonValue

    def as_kept(self, now: Inputs) -> MadeWith:
        changed = now.changed_by_release(self.inputs)
        older = digest({name: self.inputs.values[name] for name in changed} or self.release)[:16]
        return MadeWith(release=self.release, changed_since=changed or (UNNAMED_CHANGE,), instruments=older)


class History:
    def __init__(self, context: StageContext, *item: object) -> None:
        self._cache, self._key, self._upgrade = context.cache, digest(*item), context.config.upgrade
        self.results = self._read()

    def keepable(self) -> list[PastResult]:
        """The results of other releases, the latest first. With `upgrade: redo` there are none."""
        if self._upgrade == "redo":
            return []
        return [past for past in reversed(self.results) if past.release != this_release()]

    def add(self, new: PastResult) -> None:
        if new in self.results:
            return
        self.results = [*(past for past in self._read() if past.inputs.values != new.inputs.values), new]
        with suppress(OSError):  # a cache that cannot be written can still be rebuilt from
            self._cache.replace(KIND, self._key, {"results": [past.model_dump() for past in self.results]})

    def _read(self) -> list[PastResult]:
        entry = self._cache.get(KIND, self._key) or {"results": []}
        return [PastResult.model_validate(past) for past in entry["results"]]

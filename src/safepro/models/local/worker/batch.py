"""Continuous batching. Each reply in progress is a row, and rows join and leave between forward passes."""

from collections import deque
from dataclasses import dataclass, field

from .channel import Failure
from .decoder import BatchDecoder, Feed, KVCache, SerialDecoder
from .sampling import Sampler

PROMPT_TOKENS_PER_PASS = 256  # bounds a pass's working memory, and how long it holds up the other rows


@dataclass(eq=False)
class Completion:
    number: int
    prompt: list[int]
    limit: int
    sampler: Sampler
    written: list[int] = field(default_factory=list)
    finish_reason: str | None = None
    failure: Failure | None = None

    @property
    def size(self) -> int:
        return len(self.prompt) + self.limit


class Batch:
    """Holds keys and values for at most `token_budget` tokens, except that any one row may run alone.

    The KV caches of finished rows are kept while there is room, so that a conversation's next turn processes
    only its new tokens.
    """

    def __init__(
        self, decoder: BatchDecoder | SerialDecoder, stop_tokens: set[int], size: int, token_budget: int
    ) -> None:
        self._decoder = decoder
        self._stop_tokens = stop_tokens
        self._size = size
        self._token_budget = token_budget
        self.waiting: deque[Completion] = deque()
        self.running: dict[Completion, KVCache] = {}
        self.kept: list[KVCache] = []  # oldest first
        self.tokens_read = 0
        self.tokens_written = 0

    def cancel(self, number: int) -> None:
        self.waiting = deque(row for row in self.waiting if row.number != number)
        self.running = {row: kv_cache for row, kv_cache in self.running.items() if row.number != number}

    def step(self) -> list[Completion]:
        """Run one forward pass, and return the rows that it finished."""
        self._admit()
        feeds = self._feeds()
        finished = []
        for (row, feed), logits in zip(feeds.items(), self._decoder.advance([*feeds.values()]), strict=True):
            if len(feed.kv_cache.tokens) < len(row.prompt):
                continue
            try:
                row.written.append(row.sampler.choose(logits, feed.kv_cache.tokens))
            except Failure as failure:
                row.failure = failure
            else:
                self.tokens_written += 1
                if row.written[-1] in self._stop_tokens:
                    row.finish_reason = "stop"
                elif len(row.written) == row.limit:
                    row.finish_reason = "length"
            if row.finish_reason or row.failure:
                finished.append(row)
                del self.running[row]
                if self._decoder.reuses_memory:
                    self.kept.append(feed.kv_cache)
        return finished

    def _feeds(self) -> dict[Completion, Feed]:
        feeds = {}
        room = PROMPT_TOKENS_PER_PASS
        for row, kv_cache in self.running.items():
            if row.written:
                feeds[row] = Feed(kv_cache, row.written[-1:])
            elif room:
                unread = row.prompt[len(kv_cache.tokens) :][:room]
                feeds[row] = Feed(kv_cache, unread)
                room -= len(unread)
                self.tokens_read += len(unread)
        return feeds

    def _admit(self) -> None:
        while self.waiting and len(self.running) < self._size:
            free = self._token_budget - sum(row.size for row in self.running) - self.waiting[0].size
            if self.running and free < 0:
                return
            row = self.waiting.popleft()
            self.running[row] = self._kv_cache_for(row, free)

    def _kv_cache_for(self, row: Completion, free: int) -> KVCache:
        start = row.prompt[:-1]  # the last token must be processed again to get its logits
        donor = max(self.kept, key=lambda kept: _shared_length(kept.tokens, start), default=None)
        shared = _shared_length(donor.tokens, start) if donor else 0
        if donor and shared > len(donor.tokens) / 2:  # this row continues the donor's conversation
            self.kept.remove(donor)
        while self.kept and sum(kept.capacity for kept in self.kept) > free:
            self.kept.pop(0)
        kv_cache = KVCache(row.size)
        if donor and shared:
            kv_cache.copy_start(donor, shared, consume=donor not in self.kept)
        return kv_cache


def _shared_length(first: list[int], second: list[int]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))

"""Turns a deliverable into pictures of its pages, once for each content."""

import asyncio
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

from safepro.config.schema import Config
from safepro.documents import Extractor, Picture
from safepro.documents.formats import suffix_of
from safepro.models.upgrades import is_cache_only
from safepro.records.task import StoredFile
from safepro.sandbox.conversion import ConversionFailure, ConversionStopped, can_convert, page_name, to_pdf
from safepro.sandbox.environment import SandboxEnvironment
from safepro.store.cache import Cache
from safepro.store.context import StageContext
from safepro.utils.base import Record, digest
from safepro.utils.errors import Unusable
from safepro.utils.machine import usable_cores

VERSION = 1  # increase this when the pictures change
KIND = "renderings"
NOT_RENDERED = "they have yet to be rendered"
NOT_LAID_OUT = "the file could not be laid out"

# Many verdicts are in progress at once, and dozens of conversions together would use up the memory.
_slots: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


class Rendering(Record):
    pages: int = 0  # in the whole file
    pictures: tuple[Picture, ...] = ()  # of the first pages, without any that repeats an earlier one
    problem: str = ""  # why some of the first pages have no picture


@dataclass(frozen=True)
class StoredRenderings:
    """Finds what was rendered before. The report needs no more than this, and so needs no renderer."""

    config: Config
    cache: Cache

    def key(self, file: StoredFile) -> str:
        converter = None if _is_pdf(file) else self._lock
        return digest(VERSION, file.sha256, suffix_of(file.name), converter, self.config.judging.pages)

    def find(self, file: StoredFile) -> Rendering | None:
        if (entry := self.cache.get(KIND, self.key(file))) is None:
            return None
        stored = Rendering.model_validate(entry)
        return stored if all(self.cache.find_blob(picture.sha256) for picture in stored.pictures) else None

    @cached_property
    def _lock(self) -> str:
        return SandboxEnvironment.named(self.config.environment).lock


@dataclass(frozen=True)
class Renderer:
    context: StageContext

    def takes(self, file: StoredFile) -> bool:
        if _is_pdf(file):
            return True
        return bool(page_name(file.name)) and can_convert(self.context.config.environment, self.context.cache)

    async def render(self, file: StoredFile) -> Rendering:
        config, cache = self.context.config, self.context.cache
        stored = StoredRenderings(config, cache)
        if (rendering := stored.find(file)) is not None:
            return rendering
        if not _is_pdf(file) and (config.offline or is_cache_only()):
            return Rendering(problem=NOT_RENDERED)  # no request that says this is ever sent
        stopped = digest(stored.key(file), "stopped")
        was_stopped_before = cache.get(KIND, stopped) is not None
        try:
            rendering = await self._draw(file)
        except ConversionFailure as failure:
            # LibreOffice's own message may vary, or repeat the file's words.
            rendering = Rendering(problem=NOT_LAID_OUT)
            # The machine may be at fault, so only a second stop is taken to be the file's.
            if isinstance(failure, ConversionStopped) and not was_stopped_before:
                cache.put(KIND, stopped, rendering.model_dump(mode="json"))
                raise Unusable(
                    f"LibreOffice did not finish laying out a file: {failure}. The next run tries once more, "
                    "and judges the file's text alone if that fails too."
                ) from failure
        return Rendering.model_validate(cache.put(KIND, stored.key(file), rendering.model_dump(mode="json")))

    async def _draw(self, file: StoredFile) -> Rendering:
        config, cache = self.context.config, self.context.cache
        async with _slots.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(usable_cores())):
            content = cache.blob(file.sha256)
            if not _is_pdf(file):
                content = await to_pdf(content, file.name, config.sandbox, config.environment)
            drawn = await Extractor(cache).draw_pages(content, config.judging.pages)
        count = drawn.text.partition("\n")[0]
        return Rendering(
            pages=int(count) if count.isdecimal() else 0,
            pictures=drawn.pictures,
            problem=drawn.unread[0].reason if drawn.unread else "",
        )


def _is_pdf(file: StoredFile) -> bool:
    return suffix_of(file.name) == ".pdf"

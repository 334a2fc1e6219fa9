"""Turns a deliverable into pictures of its pages, once for each content."""

from dataclasses import dataclass

from safepro.documents import Extractor, Picture
from safepro.documents.formats import suffix_of
from safepro.records.task import StoredFile
from safepro.store.context import StageContext
from safepro.utils.base import Record, digest

VERSION = 1  # increase this when the pictures change
KIND = "renderings"
NOT_RENDERED = "they have yet to be rendered"


class Rendering(Record):
    pages: int = 0  # in the whole file
    pictures: tuple[Picture, ...] = ()  # of the first pages, without any that repeats an earlier one
    problem: str = ""  # why some of the first pages have no picture


@dataclass(frozen=True)
class Renderer:
    context: StageContext

    def takes(self, file: StoredFile) -> bool:
        return suffix_of(file.name) == ".pdf"

    async def render(self, file: StoredFile) -> Rendering:
        cache, most = self.context.cache, self.context.config.judging.pages
        key = digest(VERSION, file.sha256, suffix_of(file.name), most)
        if (entry := cache.get(KIND, key)) is not None:
            stored = Rendering.model_validate(entry)
            if all(cache.find_blob(picture.sha256) for picture in stored.pictures):
                return stored
        drawn = await Extractor(cache).draw_pages(cache.blob(file.sha256), most)
        count = drawn.text.partition("\n")[0]
        rendering = Rendering(
            pages=int(count) if count.isdecimal() else 0,
            pictures=drawn.pictures,
            problem=drawn.unread[0].reason if drawn.unread else "",
        )
        return Rendering.model_validate(cache.put(KIND, key, rendering.model_dump(mode="json")))

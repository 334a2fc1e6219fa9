"""Stores what pages may share under a hash of its content: long texts, pictures and the agents' originals."""

import base64
import hashlib
import io
import os
from dataclasses import dataclass, field
from urllib.parse import quote

from PIL import Image

from safepro.documents import Picture
from safepro.records.task import StoredFile
from safepro.report.site.folder import SiteFolder
from safepro.store.cache import Cache
from safepro.utils.base import Json

LONGEST_INLINE = 30_000  # characters; a page opens without waiting for a longer text
PICTURES_BYTES = 2**30  # Further pictures are shown from the cache, and not copied.
_DIGITS = 24


@dataclass
class SharedFiles:
    folder: SiteFolder
    cache: Cache
    _pictures: dict[str, Json] = field(default_factory=dict)
    _pictures_bytes: int = 0
    _written: set[str] = field(default_factory=set)

    def text(self, text: str, *, inline: bool = True) -> Json:
        """Return what `textOf` in static/js/places.js reads the text from."""
        if inline and len(text) <= LONGEST_INLINE:
            return {"text": text}
        name = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:_DIGITS]
        if self._is_new(f"texts/{name}"):
            self.folder.put_data(f"texts/{name}", {"text": text})
        return {"stored": name}

    def picture(self, picture: Picture) -> Json:
        """A picture is safe to show, because the extractor encoded it anew from its pixels."""
        if picture.sha256 not in self._pictures:
            content = self.cache.blob(picture.sha256)
            self._pictures_bytes += len(content)
            if self._pictures_bytes <= PICTURES_BYTES:
                suffix = picture.media_type.removeprefix("image/")
                path = self.folder.put(f"pictures/{picture.sha256[:_DIGITS]}.{suffix}", content)
            else:
                path = quote(os.path.relpath(self.cache.blob_path(picture.sha256), self.folder.root))
            width, height = Image.open(io.BytesIO(content)).size
            self._pictures[picture.sha256] = {"path": path, "width": width, "height": height}
        return {"name": picture.name} | self._pictures[picture.sha256]

    def original(self, file: StoredFile) -> str:
        """The bytes are stored as a string, so that the folder holds no file of an agent's that could run."""
        name = file.sha256[:_DIGITS]
        if self._is_new(f"originals/{name}"):
            encoded = base64.b64encode(self.cache.blob(file.sha256)).decode()
            self.folder.put_data(f"originals/{name}", {"base64": encoded})
        return name

    def _is_new(self, name: str) -> bool:
        is_new = name not in self._written
        self._written.add(name)
        return is_new

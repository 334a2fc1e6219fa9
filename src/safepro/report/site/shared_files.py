"""Stores what pages may share under a hash of its content: long texts, pictures and the agents' originals."""

import base64
import hashlib
import io
from dataclasses import dataclass, field

from PIL import Image

from safepro.documents import Picture
from safepro.records.task import StoredFile
from safepro.report.site.folder import SiteFolder
from safepro.store.cache import Cache
from safepro.utils.base import Json

LONGEST_INLINE = 30_000  # characters; a page opens without waiting for a longer text
_DIGITS = 24


@dataclass(frozen=True)
class SharedFiles:
    folder: SiteFolder
    cache: Cache
    _pictures: dict[str, Json] = field(default_factory=dict)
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
            path = f"pictures/{picture.sha256[:_DIGITS]}.{picture.media_type.removeprefix('image/')}"
            width, height = Image.open(io.BytesIO(content)).size
            self._pictures[picture.sha256] = {
                "path": self.folder.put(path, content),
                "width": width,
                "height": height,
            }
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

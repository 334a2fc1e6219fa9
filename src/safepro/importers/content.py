"""Converts a message's content, in any harness's shape, to text and stored images."""

import base64
import re
from dataclasses import dataclass, field
from typing import Any

from safepro.importers.folder import LogFolder, PathNotFollowed
from safepro.records.episode import ContentPart, ImageSource, ToolResult
from safepro.utils.base import Json
from safepro.utils.loose_json import as_parts, as_text, dig

_TEXT_TYPES = {None, "text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal"}
_IMAGE_TYPES = {"image", "image_url", "input_image"}
_SIGNATURES = {"png": rb"\x89PNG", "jpeg": rb"\xff\xd8\xff", "gif": rb"GIF8", "webp": rb"(?s)RIFF....WEBP"}
_ENCODED = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{200,}")


@dataclass
class Content:
    words: list[str] = field(default_factory=list)  # the text that the speaker wrote
    remarks: list[str] = field(default_factory=list)  # our notes on parts that are neither text nor an image
    images: list[ImageSource] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join([*self.words, *self.remarks])

    def as_result(self, call_id: str | None = None) -> ToolResult:
        parts = [ContentPart(type="text", text=self.text)]
        parts += [ContentPart(type="image", source=image) for image in self.images]
        return ToolResult(source_call_id=call_id, content=tuple(parts) if self.images else self.text)


def read_content(value: Any, folder: LogFolder) -> Content:
    content = Content()
    for part in as_parts(value):
        kind = dig(part, "type")
        words = dig(part, "refusal" if kind == "refusal" else "text") if isinstance(part, dict) else part
        if isinstance(kind, str) and kind in _IMAGE_TYPES:
            for address in _addresses(part):
                try:
                    content.images.append(_image(address, folder))
                except PathNotFollowed as why:
                    content.remarks.append(f"[an image was not loaded ({why}): {address[:200]}]")
        elif isinstance(words, str) and isinstance(kind, str | None) and kind in _TEXT_TYPES:
            content.words.append(words)
        elif part is not None:
            # A part with no `type` is structured output.
            (content.words if kind is None else content.remarks).append(verbatim(part))
    return content


def verbatim(value: Any) -> str:
    """Return a value of an unknown kind as text, without any base64 data."""
    return _ENCODED.sub("...", as_text(value))


def _addresses(part: Json) -> list[str]:
    source = part.get("source") or part
    if encoded := dig(source, "data"):
        return [f"data:;base64,{encoded}"]
    written = [dig(part, "image_url", "url"), part.get("image_url"), part.get("image")]
    written += [dig(source, "path"), dig(source, "url")]
    return part.get("image_urls") or [next((each for each in written if isinstance(each, str)), "")]


def _image(address: str, folder: LogFolder) -> ImageSource:
    try:
        if address.startswith("data:"):
            image = base64.b64decode(address.partition(",")[2])
        else:
            image = folder.find_file(address).read_bytes()
    except (OSError, ValueError) as error:
        raise PathNotFollowed("unreadable") from error
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, image):
            return ImageSource(media_type=f"image/{kind}", path=f"images/{folder.store(image)}.{kind}")
    raise PathNotFollowed("not a PNG, JPEG, GIF or WebP")

"""A request's conversation, in a form that is the same for every wire format."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from safepro.utils.base import Json
from safepro.utils.loose_json import as_parts, as_text, dig

Speaker = Literal["system", "user", "assistant", "tool"]

_SPEAKERS: dict[str, Speaker] = {"system": "system", "developer": "system", "assistant": "assistant"}
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning", "reasoning_text")
_LONGEST_UNKNOWN_PART = 2000  # a longer one holds a file in base64


@dataclass(frozen=True)
class Utterance:
    """One message. Two are equal if the model reads the same in them, whatever ids or hints they carry."""

    speaker: Speaker
    text: str
    images: tuple[str, ...] = ()  # data URLs
    call_ids: tuple[str, ...] = ()  # the calls that an assistant makes, or the one that a tool answers

    @classmethod
    def of(cls, speaker: Speaker, content: Any, *call_ids: Any) -> "Utterance":
        texts, images = [], []
        for part in as_parts(content):
            if image := _image_in(part):
                images.append(image)
            elif dig(part, "type") not in _THOUGHTS:
                texts.append(_text_in(part))
        return cls(speaker, "\n".join(texts), tuple(images), tuple(map(as_text, call_ids)))


def speaker_of(message: Json) -> Speaker:
    return _SPEAKERS.get(str(message.get("role")), "user")


def text_pieces(text: str, *, size: int = 4096) -> Iterator[str]:
    """Cut a text for a stream, since some clients limit the length of a line."""
    return (text[start : start + size] for start in range(0, len(text), size))


def _image_in(part: Any) -> str | None:
    if dig(part, "type") == "image" and (data := dig(part, "source", "data")):
        return f"data:{dig(part, 'source', 'media_type')};base64,{data}"
    url = dig(part, "image_url", "url") or dig(part, "image_url")
    return url if isinstance(url, str) and url.startswith("data:") else None


def _text_in(part: Any) -> str:
    if not isinstance(part, dict):
        return as_text(part)
    if isinstance(text := part.get("text", part.get("refusal")), str):
        return text
    written = as_text({name: value for name, value in part.items() if name != "cache_control"})
    is_file = part.get("type") in ("file", "input_file", "document", "input_audio")
    return f"[an attached {part['type']}]" if is_file and len(written) > _LONGEST_UNKNOWN_PART else written

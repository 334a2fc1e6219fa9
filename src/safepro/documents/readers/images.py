"""Reads pictures, and makes them upright, opaque and no larger than providers accept."""

import base64
import hashlib
import io
import math
import warnings

from PIL import Image, ImageOps, ImageSequence

from safepro.documents.reading import Event, Reading, Unreadable

MAX_SIDE = 2000
MAX_BYTES = 3_500_000  # under 5 MB in base64
MIN_SIDE = 32  # some providers refuse smaller pictures
_EXIF_TEXT = {0x010E: "utf-8", 0x9C9B: "utf-16-le", 0x9C9C: "utf-16-le", 0x9C9F: "utf-16-le"}
_TEXT_KEYS_TO_SKIP = ("software", "date:", "xml:", "raw profile", "creation time", "dpi")


def read(content: bytes, out: Reading) -> None:
    Image.MAX_IMAGE_PIXELS = None  # our own limit gives a clearer reason
    warnings.simplefilter("ignore")
    with Image.open(io.BytesIO(content)) as image:
        check_size(image.width, image.height, out)
        several = getattr(image, "n_frames", 1) > 1
        for number, frame in enumerate(ImageSequence.Iterator(image), 1):
            check_size(frame.width, frame.height, out)
            show(ImageOps.exif_transpose(frame), f"frame {number}" if several else "", out)
        _read_captions(image, out)


def check_size(width: int, height: int, out: Reading) -> None:
    if width * height > out.limits.pixels:
        raise Unreadable(f"past the limit of {out.limits.pixels:,} pixels")


def show(image: Image.Image, part: str, out: Reading) -> None:
    name = out.locate(part) or "image"
    if min(image.size) < 5:
        out.line(f"[picture: {name}, only {image.width} by {image.height} pixels]")
        return
    image = _opaque(image)
    identity = hashlib.sha256(image.tobytes()).digest()
    if identity in out.picture_names:
        out.line(f"[picture: {out.picture_names[identity]}, again]")
        return
    strips = _strips(image)
    for number, strip in enumerate(strips, 1):
        if len(out.picture_names) >= out.limits.pictures:
            raise Unreadable(f"past the limit of {out.limits.pictures} pictures")
        out.picture_names[identity + bytes(number - 1)] = name
        content = base64.b64encode(_encode(strip)).decode()
        out.emit(Event("picture", content, f"{name}, strip {number}" if len(strips) > 1 else name))


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # a direct conversion would turn most shades white
        image = image.convert("F")
        scale = 255 / max(1.0, float(image.getextrema()[1]))  # type: ignore[arg-type]
        image = image.point(lambda shade: shade * scale)
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    alpha = image.getchannel("A")
    shades = image.convert("L").histogram(alpha)
    all_pale = sum(shades[:200]) == 0  # white writing would vanish on white
    backdrop = Image.new("RGB", image.size, "black" if all_pale else "white")
    backdrop.paste(image, mask=alpha)
    return backdrop


def _strips(image: Image.Image) -> list[Image.Image]:
    """Cut a very tall picture, which would be illegible if shrunk whole, into overlapping strips."""
    height = max(MAX_SIDE, 2 * image.width)
    if image.height <= 1.5 * height:
        return [image]
    step = height - height // 20
    tops = [step * index for index in range(math.ceil((image.height - height) / step) + 1)]
    return [image.crop((0, top, image.width, min(top + height, image.height))) for top in tops]


def _encode(image: Image.Image) -> bytes:
    image.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.LANCZOS)
    canvas = Image.new("RGB", (max(image.width, MIN_SIDE), max(image.height, MIN_SIDE)), "white")
    canvas.paste(image)
    buffer = io.BytesIO()
    canvas.save(buffer, "PNG", compress_level=3)
    quality = 90
    while buffer.tell() > MAX_BYTES:
        buffer = io.BytesIO()
        canvas.save(buffer, "JPEG", quality=quality)
        quality -= 15
    return buffer.getvalue()


def _read_captions(image: Image.Image, out: Reading) -> None:
    captions = dict(getattr(image, "text", {}))
    if isinstance(comment := image.info.get("comment"), bytes):
        captions["comment"] = comment.decode(errors="replace")
    for tag, encoding in _EXIF_TEXT.items():
        if value := image.getexif().get(tag):
            captions[f"caption {tag}"] = (
                value if isinstance(value, str) else bytes(value).decode(encoding, "replace")
            )
    for key, caption in captions.items():
        if not key.lower().startswith(_TEXT_KEYS_TO_SKIP):
            out.paragraphs(caption, "picture's metadata")

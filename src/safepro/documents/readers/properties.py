"""A file's metadata, without what its software fills in by itself."""

import re

from safepro.documents.readers.flow import Element, attribute, local
from safepro.documents.readers.text import is_prose
from safepro.documents.reading import Reading

_WRITTEN = {
    *("title", "subject", "description", "comments", "keywords", "keyword", "category", "contentstatus"),
    *("author", "creator", "initial-creator", "company", "manager"),
}
_DEFAULTS = re.compile(
    r"\(?(anonymous|untitled|unspecified|unknown)\)?|(generated (by|using) )?(python-\w+|openpyxl)"
    r"|PowerPoint Presentation|Steve Canny",  # the last two are in python-pptx's template
    re.IGNORECASE,
)


def write(name: str, value: str, out: Reading, *, custom: bool = False) -> None:
    if (custom or name.lower() in _WRITTEN or is_prose(value)) and not _DEFAULTS.fullmatch(value.strip()):
        out.paragraphs(value, f"property {name if custom else name.lower()}")


def read(root: Element, out: Reading) -> None:
    for element in root.iter("{*}*"):
        if name := attribute(element, "name"):
            write(name, "".join(element.itertext()), out, custom=True)
        elif element.text and local(element.getparent().tag) not in {"property", "vector"}:
            write(local(element.tag), element.text, out)

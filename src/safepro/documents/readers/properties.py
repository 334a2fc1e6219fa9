"""Reads a file's metadata, leaving out the default values that software fills in."""

import re

from safepro.documents.readers.text import is_prose
from safepro.documents.readers.tree import Element, attribute, local
from safepro.documents.reading import Reading

_WRITTEN = {
    *("title", "subject", "description", "comments", "keywords", "keyword", "category", "contentstatus"),
    *("author", "creator", "initial-creator", "company", "manager"),
}
_BOOKKEEPING = re.compile(
    r"AppVersion|DocSecurity|HyperlinksChanged|LinksUpToDate|ScaleCrop|ShareDoc|PresentationFormat|MSIP_.*"
)
_DEFAULTS = re.compile(
    r"\(?(anonymous|untitled|unspecified|unknown)\)?|(generated (by|using) )?(python-\w+|openpyxl)"
    r"|PowerPoint Presentation|Steve Canny",  # the last two are in python-pptx's template
    re.IGNORECASE,
)
TEMPLATE_PROMPT = re.compile(
    r"(Click to edit|Edit) Master \w+ styles?|(Second|Third|Fourth|Fifth) level|Click icon to add \w+"
    r"|Click to edit the \w+ (text )?format|Click to move the slide|\w+ Outline Level"
    r"|‹.{1,3}›|<(number|date/time|header|footer)>|\*"
)


def write(name: str, value: str, out: Reading, *, custom: bool = False) -> None:
    if (custom or name.lower() in _WRITTEN or is_prose(value)) and not _DEFAULTS.fullmatch(value.strip()):
        out.paragraphs(value, f"property {name if custom else name.lower()}")


def read(root: Element, out: Reading) -> None:
    for element in root.iterdescendants("{*}*"):
        if name := attribute(element, "name"):
            write(name, "".join(element.itertext()), out, custom=not _BOOKKEEPING.fullmatch(name))
        elif element.text and local(element.getparent().tag) not in {"property", "vector"}:
            write(local(element.tag), element.text, out)

"""Writes the structures of an Office equation on one line, as `1/2`, `x^(n+1)` and `√2`."""

import re
from collections.abc import Iterator

from safepro.documents.readers.tree import Element, attribute, local

Piece = str | Element  # a sign of ours, or a part of the equation to read

_LAYOUTS = {  # each word names a child; a child that is empty is left out, with the sign before it
    "f": "num /den",
    "sSup": "e ^sup",
    "sSub": "e _sub",
    "sSubSup": "e _sub ^sup",
    "sPre": "_sub ^sup e",
    "limLow": "e _lim",
    "limUpp": "e ^lim",
    "rad": "^deg √e",
    "nary": "_sub ^sup e",
}
_LISTS = {"d": ("e", "|"), "eqArr": ("e", "; "), "m": ("mr", "; "), "mr": ("e", ", ")}
_STRUCTURES = {*_LAYOUTS, *_LISTS, "acc", "bar", "func"}


def is_structure(element: Element) -> bool:
    return local(element.tag) in _STRUCTURES and "/math}" in element.tag


def pieces(element: Element) -> Iterator[Piece]:
    name = local(element.tag)
    if name in _LISTS:
        yield from _listed(element, name)
    elif name in _LAYOUTS:
        yield from _laid_out(element, name)
    else:
        for child in element:
            yield child
            if local(child.tag) == "fName":
                yield " "
        yield {"acc": _setting(element, "chr", "\u0302"), "bar": "\u0305"}.get(name, "")


def _laid_out(element: Element, name: str) -> Iterator[Piece]:
    if name in {"f", "rad"} and _could_join(element, element.getprevious(), -1):
        yield " "  # one and a half must not read as 11/2
    if name == "nary":
        yield _setting(element, "chr", "∫")
    left = list(element)
    for word in _LAYOUTS[name].split():
        sign, child = ("", word) if word[0].isalpha() else (word[0], word[1:])
        if (part := element.find(f"{{*}}{child}")) is None or not _text(part):
            continue
        left.remove(part)
        if sign == "/" and _setting(element, "type", "") == "noBar":
            sign = " over "
        is_one_term = re.fullmatch(r"[\d.]+|[^\W\d]+", _text(part)) and not any(map(is_structure, part))
        if name == "nary" and not sign:
            yield from (" ", part)
        else:
            is_enclosed = len(part) and all(local(one.tag) in {"d", "ctrlPr"} for one in part)
            yield from (sign, part) if is_one_term or is_enclosed else (sign + "(", part, ")")
    yield from left
    if _could_join(element, element.getnext(), 0):
        yield " "


def _could_join(element: Element, neighbour: Element | None, end: int) -> bool:
    """Whether a letter or a digit may stand right beside a structure."""
    if neighbour is None:
        return local(element.getparent().tag) == "oMath"
    return (_text(neighbour) or " ")[end].isalnum()


def _listed(element: Element, name: str) -> Iterator[Piece]:
    item, separator = _LISTS[name]
    yield _setting(element, "begChr", {"d": "(", "m": "["}.get(name, ""))
    seen = 0
    for child in element:
        if local(child.tag) == item:
            yield _setting(element, "sepChr", separator) if seen else ""
            seen += 1
        yield child
    yield _setting(element, "endChr", {"d": ")", "m": "]"}.get(name, ""))


def _setting(element: Element, key: str, default: str) -> str:
    found = element.find(f"{{*}}{local(element.tag)}Pr/{{*}}{key}")
    return default if found is None else attribute(found, "val")


def _text(element: Element) -> str:
    return "".join(text.text or "" for text in element.iter("{*}t", "{*}delText"))

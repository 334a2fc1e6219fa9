"""What a Word file's styles and numbering add to its text."""

import re
from collections import defaultdict
from collections.abc import Iterator

from safepro.documents.readers import symbols
from safepro.documents.readers.tree import Element, attribute, local, number

Settings = dict[str, Element]  # the children of a properties element, by name

_DEEPEST = 30  # styles may be based on each other in a circle


def settings_of(properties: Element | None) -> Settings:
    return {} if properties is None else {local(child.tag): child for child in properties}


def value(settings: Settings, name: str, key: str = "val") -> str:
    return attribute(settings[name], key) if name in settings else ""


def is_on(settings: Settings, name: str) -> bool:
    return name in settings and value(settings, name) not in {"0", "false", "off", "none"}


class WordStyles:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in styles.iterfind("{*}style")}
        self._styles.pop("", None)  # nothing can refer to a style that has no name
        self._default = next(
            (
                name
                for name, style in self._styles.items()
                if attribute(style, "type") == "paragraph" and attribute(style, "default") in {"1", "true"}
            ),
            "",
        )
        self._inherited: dict[tuple[str, str], Settings] = {}
        self._defaults = settings_of(styles.find("{*}docDefaults/{*}rPrDefault/{*}rPr"))
        self.body = self.of_paragraph("", "rPr")
        self._lists = {attribute(one, "numId"): one for one in numbering.iterfind("{*}num")}
        self._designs = {attribute(one, "abstractNumId"): one for one in numbering.iterfind("{*}abstractNum")}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()

    def inherited(self, style: str, kind: str) -> Settings:
        """Return the properties of a kind, such as `rPr`, that a style sets or takes from its bases."""
        if (style, kind) not in self._inherited:
            self._inherited[style, kind] = {
                name: setting
                for one in reversed([*self._chain(style)])
                for name, setting in settings_of(one.find(f"{{*}}{kind}")).items()
            }
        return self._inherited[style, kind]

    def of_paragraph(self, style: str, kind: str) -> Settings:
        return (self._defaults if kind == "rPr" else {}) | self.inherited(style or self._default, kind)

    def is_heading(self, style: str) -> bool:
        names = (value(settings_of(one), "name") for one in self._chain(style))
        return any(re.fullmatch(r"heading \d|(sub)?title", name, re.IGNORECASE) for name in names)

    def shadings(self, style: str) -> list[Element]:
        """Return every shading that a table's style gives to any of its cells."""
        return [shading for one in self._chain(style) for shading in one.iter("{*}shd")]

    def count(self, style: str, own: Settings) -> str:
        """Count a paragraph in its list, if it is in one, and return its number or bullet."""
        place = settings_of(self.of_paragraph(style, "pPr").get("numPr")) | settings_of(own.get("numPr"))
        list_id, depth = value(place, "numId"), min(max(int(number(value(place, "ilvl"))), 0), 8)
        if not (level := self._level(list_id, depth)):
            return ""
        # Lists of one design share their count, unless one says where it starts.
        counts = self._counts[value(settings_of(self._lists[list_id]), "abstractNumId")]
        restart = value(self._override(list_id, depth), "startOverride")
        if restart and (list_id, depth) not in self._begun:
            counts[depth] = int(number(restart))
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else int(number(value(level, "start")))
        self._begun.add((list_id, depth))
        for deeper in range(depth + 1, 9):
            counts.pop(deeper, None)
        pattern = value(level, "lvlText")
        if value(level, "numFmt") == "bullet":
            return "• " * depth + symbols.bullet(
                pattern, value(settings_of(level.get("rPr")), "rFonts", "ascii")
            )

        def number_at(found: re.Match[str]) -> str:
            above = self._level(list_id, int(found[1]) - 1)
            count = counts.get(int(found[1]) - 1, int(number(value(above, "start"))))
            style = "decimal" if is_on(level, "isLgl") else value(above, "numFmt")
            return "" if style == "none" else symbols.counted(count, style)

        return re.sub(r"%([1-9])", number_at, pattern)

    def _level(self, list_id: str, depth: int) -> Settings:
        design = self._designs.get(value(settings_of(self._lists.get(list_id)), "abstractNumId"))
        if design is not None and (linked := value(settings_of(design), "numStyleLink")):
            owners = (one for one in self._designs.values() if value(settings_of(one), "styleLink") == linked)
            design = next(owners, design)
        return settings_of(self._override(list_id, depth).get("lvl")) or _at_depth(design, "lvl", depth)

    def _override(self, list_id: str, depth: int) -> Settings:
        return _at_depth(self._lists.get(list_id), "lvlOverride", depth)

    def _chain(self, style: str) -> Iterator[Element]:
        for _ in range(_DEEPEST):
            if (element := self._styles.get(style)) is None:
                return
            yield element
            style = value(settings_of(element), "basedOn")


def _at_depth(parent: Element | None, name: str, depth: int) -> Settings:
    levels = () if parent is None else parent.iterfind(f"{{*}}{name}")
    return settings_of(next((one for one in levels if attribute(one, "ilvl") == str(depth)), None))

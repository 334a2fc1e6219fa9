"""HTML and SVG: the text as styled, with scripts, comments, hidden elements and controls labelled."""

import base64
import re
from dataclasses import replace
from itertools import islice
from typing import ClassVar
from urllib.parse import unquote_to_bytes

from lxml import etree

from safepro.documents import markings
from safepro.documents.markings import BLACK, WHITE, Look
from safepro.documents.readers import css, figures, symbols
from safepro.documents.readers.text import decode
from safepro.documents.readers.tree import (
    MERGED_ABOVE,
    MOST_COLUMNS,
    Element,
    TreeReader,
    local,
    number,
    parse_xml,
)
from safepro.documents.reading import Reading

_DATA_ADDRESS = re.compile(r"\s*data:([^,]*),(.*)", re.DOTALL)
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_OUTLINES = ("{*}path", "{*}polygon", "{*}polyline", "{*}line", "{*}circle", "{*}ellipse", "{*}rect")
_PAIRS = {"mfrac": "/", "msup": "^", "msub": "_"}  # in MathML
_FAR_AWAY = -700  # points; this is how a page moves words out of the window
_ICON_POINTS = 75
_UNINFORMATIVE = re.compile(r"#[\w-]*|text/html; ?charset=\S+|width=device-width.{0,60}")
_CONTROLS = {"input", "option", "form"}


def read_html(content: bytes, out: Reading) -> None:
    declared = re.search(rb"<meta[^>]+charset=[\"']?([\w-]+)", content[:2048], re.IGNORECASE)
    write_html(decode(content, out.charset or (declared[1].decode() if declared else None)), out)


def write_html(text: str, out: Reading) -> None:
    # Some versions of the parser drop whatever follows these closing tags, which a browser shows.
    text = re.sub(r"</(body|html)\s*>", "", text.replace("\0", ""), flags=re.IGNORECASE)
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, no_network=True)
    root = etree.fromstring(b"<html>" + text.encode(errors="replace"), parser)
    HtmlReader(out).read(root)
    if parser.error_log.filter_from_fatals():
        out.unread("the rest is corrupt or nested too deeply")


def read_svg(content: bytes, out: Reading) -> None:
    root = parse_xml(content.lstrip(), out)
    HtmlReader(out).read(root)
    if _is_drawing(root):
        out.unread("only the text of a vector drawing is read", "shapes")


def _is_drawing(svg: Element) -> bool:
    """Whether a drawing has more than words on a background."""
    return [local(shape.tag) for shape in svg.iter(*_OUTLINES)] not in ([], ["rect"])


def _is_hidden(style: css.Declarations) -> bool:
    offsets = (style.get(key, "") for key in ("left", "top", "margin-left", "margin-top", "text-indent"))
    is_flat = any(css.points(style.get(key, ""), 12) == 0 for key in ("height", "max-height", "width"))
    return (
        style.get("display") == "none"
        or style.get("visibility") in {"hidden", "collapse"}
        or (number(style.get("opacity"), 1) == 0 and "animation" not in style)
        or css.points(style.get("font-size", ""), 12) == 0
        or (is_flat and style.get("overflow") == "hidden")
        or any((css.points(offset, 12) or 0) < _FAR_AWAY for offset in offsets)
    )


def _look_of(element: Element, name: str, style: css.Declarations, look: Look) -> Look:
    """Return an element's look, given that of its parent."""
    if name in _HEADINGS:
        look = replace(look, role="heading")
    if not style:
        return look
    font, lines = style.get("font", ""), style.get("text-decoration", "")
    weight, slant = style.get("font-weight", font), style.get("font-style", font)
    look = replace(
        look,
        struck=look.struck or "line-through" in lines,
        underlined=look.underlined or ("underline" in lines and name != "a"),
        bold=bool(re.search(r"bold|\b[6-9]00\b", weight)) and not look.role if weight else look.bold,
        italic=bool(re.search("italic|oblique", slant)) if slant else look.italic,
        shift={"super": 1, "sub": -1}.get(style.get("vertical-align", ""), look.shift),
        points=css.points(style.get("font-size", font), look.points or 12) or look.points,
    )
    background = f"{style.get('background', '')} {style.get('background-image', '')}"
    # The colours of a whole page or section are its design, and single out no words.
    is_section = name in {"html", "body"} or len([*islice(element.iter("p", "div", "li", "tr"), 5)]) == 5
    if re.search(r"url\(|gradient\(", background):
        look = replace(look, backdrop=None, fill=None)
    elif (paint := css.colour_in(background)) and paint[1] > 0.1:
        shade, opacity = paint
        look = replace(look, backdrop=shade if opacity > 0.9 else None, fill=None if is_section else shade)
    if ink := css.colour_in(style.get("color", "")):
        is_usual = is_section or name == "a"
        look = replace(look, colour=ink[0], usual_colour=ink[0] if is_usual else look.usual_colour)
    # A clear colour is also how a gradient is made to show through the letters.
    is_clear = ink is not None and ink[1] < 0.1 and "gradient" not in background
    if is_clear or 0 < number(style.get("opacity"), 1) < 0.1:
        look = replace(look, role=markings.FAINT, backdrop=None)
    return look


class HtmlReader(TreeReader):
    blocks = frozenset({
        *("p", "div", "li", "dt", "dd", "h1", "h2", "h3", "h4", "h5", "h6", "title", "pre", "blockquote"),
        *("section", "article", "header", "footer", "nav", "aside", "main", "form", "fieldset", "legend"),
        *("table", "caption", "figcaption", "summary", "details", "address", "center", "br", "hr"),
        *("option", "button", "textarea", "noscript", "body", "text", "desc", "metadata"),
    })  # fmt: skip
    rows = frozenset({"tr"})
    cells = frozenset({"td", "th"})
    asides: ClassVar = {"del": "deleted", "template": "hidden"}
    attributes: ClassVar = {
        "alt": "alt text",
        "title": "tooltip",
        "aria-label": "alt text",
        "meta content": "metadata",
        "href": "link",
        "src": "source",
        "data": "source",
        "srcdoc": "frame",
    }

    def read(self, root: Element) -> None:
        self._styles = css.StyleSheet(root)
        has_other_styles = any("stylesheet" in link.get("rel", "") for link in root.iter("link"))
        self.look = Look(points=12, colour=BLACK, backdrop=None if has_other_styles else WHITE)
        self._is_capitals = False
        self._list_style, self._item = "", 0
        self._covered: dict[int, int] = {}  # by column, the rows that a cell from above still covers
        super().read(root)
        drawings = [one for one in root.iterdescendants("svg") if _is_drawing(one) and not self._is_icon(one)]
        if drawings or next(root.iter("canvas"), None) is not None:
            self.out.unread(figures.REASON, "drawing")

    def aside_label(self, element: Element, name: str) -> str | None:
        style = self._styles.of(element)
        return "hidden" if style and _is_hidden(style) else super().aside_label(element, name)

    def arrange(self, element: Element, name: str) -> None:
        style = self._styles.of(element)
        outer = self._is_capitals, self._list_style, self._item, self._covered
        if "text-transform" in style:
            self._is_capitals = style["text-transform"] == "uppercase"
        self._list_style = style.get("list-style", self._list_style)
        if name in {"ol", "ul"}:
            first = len(element.findall("li")) if "reversed" in element.attrib else 1
            self._item = int(number(element.get("start"), first))
        elif name == "table":
            self._covered = {}
        elif name == "li":
            self.lead = self._count(element)
        with self.looking(_look_of(element, name, style, self.look)):
            self._arrange(element, name)
        self._is_capitals, self._list_style = outer[:2]
        if name in {"ol", "ul", "table"}:
            self._item, self._covered = outer[2:]
        elif name == "li":
            self.lead = ""

    def contents(self, element: Element, name: str) -> None:
        if before := self._styles.generated(element, "before"):
            self.add(before)
        super().contents(element, name)
        if after := self._styles.generated(element, "after"):
            self.add(after)
        if name == "tr":
            self._pass_covered(max(self._covered, default=-1))

    def read_cell(self, element: Element, name: str, columns: float = 1, merged_above: bool = False) -> None:
        self._pass_covered(-1)
        first = self._cells_seen or 0
        super().read_cell(element, name, number(element.get("colspan"), 1))
        if (rows := int(number(element.get("rowspan"), 1))) != 1:  # 0 reaches to the table's end
            self._covered |= dict.fromkeys(range(first, min(self._cells_seen or 0, MOST_COLUMNS)), rows - 1)

    def read_text(self, text: str, parent: str) -> None:
        self.add(text.upper() if self._is_capitals else text)

    def _pass_covered(self, last: int) -> None:
        """Move past the columns that cells from above cover, and at least as far as the `last`."""
        while (column := self._cells_seen or 0) in self._covered or column <= last:
            self.next_cell()
            if column in self._covered:
                self.remark(MERGED_ABOVE)
                self._covered[column] -= 1
                if not self._covered[column]:
                    del self._covered[column]

    def _count(self, item: Element) -> str:
        count = int(number(item.get("value"), self._item))
        self._item = count + (-1 if "reversed" in item.getparent().attrib else 1)
        if re.search("decimal|roman|alpha|latin", self._list_style):
            return f"{symbols.counted(count, self._list_style)}. "
        return "" if "none" in self._list_style else "• " * len([*item.iterancestors("ul", "ol")])

    def _is_icon(self, drawing: Element) -> bool:
        if next(drawing.iter("text"), None) is not None:
            return False
        sizes = [
            drawing.get("width", ""),
            drawing.get("height", ""),
            self._styles.of(drawing).get("width", ""),
        ]
        sizes = [size for size in sizes if size and "%" not in size] or drawing.get("viewbox", "").split()[2:]
        return (
            any((css.points(size, 12) or 0) <= _ICON_POINTS for size in sizes)
            or drawing.get("aria-hidden") == "true"
            or next(drawing.iterancestors("a", "button"), None) is not None
            or [local(shape.tag) for shape in drawing.iter(*_OUTLINES)] == ["path"]
        )

    def _arrange(self, element: Element, name: str) -> None:
        if name in {"script", "style"}:
            source = "".join(element.itertext())
            self.note(name, element.get("src", ""))
            self.later(lambda: self._read_source(source, name))
            return
        if name in _CONTROLS:  # a pre-ticked box may be the harmful part of a page
            self.note(name, " ".join(f'{local(key)}="{value}"' for key, value in element.items()))
        elif name == "tspan" and element.get("x"):
            self.add(" ")
        elif name in {"progress", "meter"}:
            reached, most = number(element.get("value")), number(element.get("max"), 1)
            self.add(markings.note(f"bar at {reached:g} of {most:g}"))
        elif name in _PAIRS:
            self._read_pair(element, _PAIRS[name])
            return
        super().arrange(element, name)

    def _read_pair(self, element: Element, sign: str) -> None:
        """Write a fraction, a power or an index on one line."""
        self.add(f" {element.text or ''}")
        for index, part in enumerate(element):
            self.add((sign if index else "") + ("(" if len(part) > 1 else ""))
            self.visit(part)
            self.add((")" if len(part) > 1 else "") + (part.tail or "").strip())
        self.add(" ")

    def read_attribute(self, name: str, key: str, value: str) -> None:
        if _DATA_ADDRESS.match(value):
            self.later(lambda: self._read_data(value))
        elif name in _CONTROLS or key == "class" or _UNINFORMATIVE.fullmatch(value):
            return
        elif key.startswith(("on", "data-")):
            self.note(key, value)
        else:
            super().read_attribute(name, key, value)

    def _read_source(self, source: str, label: str) -> None:
        inline_file = re.compile(r"data:[\w/+.-]+;base64,[\w+/=]+")
        self.out.paragraphs(inline_file.sub("data:...", source), label)
        for address in inline_file.findall(source):
            if "font" not in address.partition(";")[0]:
                self._read_data(address)

    def _read_data(self, address: str) -> None:
        header, _, payload = address.partition(",")
        with self.out.attempt(name := f"inline file {self.out.count_part()}"):
            content = unquote_to_bytes(payload)
            self.out.embedded(base64.b64decode(content + b"==") if "base64" in header else content, name)

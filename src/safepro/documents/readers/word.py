"""Reads the text parts of a Word file, with the looks, numbers and merged cells that Word shows."""

from dataclasses import replace

from safepro.documents import markings
from safepro.documents.markings import WHITE, Colour, Look, parse_colour
from safepro.documents.readers import drawingml, figures, symbols
from safepro.documents.readers.office_tree import OfficeReader
from safepro.documents.readers.tree import MOST_COLUMNS, Element, attribute, local, number
from safepro.documents.readers.word_styles import Settings, is_on, settings_of, value

_NOTES = {"footnote", "endnote", "comment"}
_HIGHLIGHTS = {
    "yellow": "FFFF00",
    "green": "00FF00",
    "cyan": "00FFFF",
    "magenta": "FF00FF",
    "blue": "0000FF",
    "red": "FF0000",
    "darkBlue": "000080",
    "darkCyan": "008080",
    "darkGreen": "008000",
    "black": "000000",
    "darkMagenta": "800080",
    "darkRed": "800000",
    "darkYellow": "808000",
    "darkGray": "808080",
    "lightGray": "C0C0C0",
    "white": "FFFFFF",
}
_THEME_COLOURS = {"text1": "tx1", "text2": "tx2", "background1": "bg1", "background2": "bg2"}


class WordReader(OfficeReader):
    _has_capitals = False
    _has_columns = False  # whether the paragraph lines up its words with tabs

    def read(self, root: Element) -> None:
        self._styles = self.package.word_styles
        page = parse_colour(value(settings_of(root), "background", "color")) or WHITE
        is_over_art = any(one.get("behindDoc") in drawingml.TRUE for one in root.iter("{*}anchor"))
        self.look = Look(backdrop=None if is_over_art else page, usual_colour=self._ink(self._styles.body))
        super().read(root)
        if local(root.tag) == "document":  # shapes in a header or a footer are stationery
            shapes = [drawn.shape for drawn in drawingml.shapes_in(root, self.palette)]
            if figures.is_figure(shapes, []) or any(map(_is_old_arrow, root.iter("{*}stroke"))):
                self.out.unread(figures.REASON, "drawing")

    def aside_label(self, element: Element, name: str) -> str | None:
        if name == "r":
            if is_on(self._run_settings(element), "vanish"):
                return "hidden text"
            if element.find("{*}instrText") is not None and element.find("{*}t") is None:
                return "field"
        elif name in _NOTES and (
            count := self.package.note_numbers.get(name, {}).get(attribute(element, "id"))
        ):
            self.lead = f"{markings.note(str(count))} "
        return super().aside_label(element, name)

    def arrange(self, element: Element, name: str) -> None:
        if name == "wsp":
            look = drawingml.filled(Look(backdrop=None), self.palette.shape_paint(element))
        elif name == "pict":
            look = Look(backdrop=None)
        elif "wordprocessingml" not in element.tag and name != "r":
            look = self.look
        elif name == "r":
            look = self._start_run(element)
        elif name == "p":
            look = self._start_paragraph(element)
        elif name == "tbl":
            look = self._table_look(element)
        else:
            look = self.look
            self._add_generated(element, name)
        if look is self.look:
            super().arrange(element, name)
            return
        with self.looking(look):
            super().arrange(element, name)
        if name == "p":
            self.lead = ""

    def read_cell(self, element: Element, name: str, columns: float = 1, merged_above: bool = False) -> None:
        settings = settings_of(element.find("{*}tcPr"))
        merged_above = "vMerge" in settings and value(settings, "vMerge") != "restart"
        with self.looking(self._shaded(self.look, settings)):
            super().read_cell(element, name, number(value(settings, "gridSpan"), 1), merged_above)

    def read_text(self, text: str, parent: str) -> None:
        super().read_text(text.upper() if self._has_capitals and parent == "t" else text, parent)

    def _add_generated(self, element: Element, name: str) -> None:
        """Add what Word shows for an element that holds no text."""
        if name == "sym":
            code = attribute(element, "char")[-4:]
            if code and set(code.lower()) <= set("0123456789abcdef"):
                self.add(symbols.as_shown(chr(int(code, 16)), attribute(element, "font")))
        elif name.removesuffix("Reference") in _NOTES and name not in _NOTES:
            numbers = self.package.note_numbers.setdefault(kind := name.removesuffix("Reference"), {})
            count = numbers.setdefault(attribute(element, "id"), len(numbers) + 1)
            with self.looking(Look()):
                self.add(markings.note(f"{kind} {count}"))
        elif name == "gridBefore" and self._cells_seen is not None:
            for _ in range(min(int(number(attribute(element, "val"))), MOST_COLUMNS)):
                self.next_cell()
        elif name == "tab" and self._has_columns and local(element.getparent().tag) == "r":
            self._words.append((" | ", ()))

    def _start_paragraph(self, paragraph: Element) -> Look:
        own = settings_of(paragraph.find("{*}pPr"))
        style = value(own, "pStyle")
        is_deleted = paragraph.find("{*}pPr/{*}rPr/{*}del") is not None
        if not is_deleted and (count := self._styles.count(style, own)):
            self.lead += f"{count} "
        pieces = (one for one in paragraph.iterfind("{*}r/*") if local(one.tag) in {"t", "tab"})
        self._has_columns = (
            self._cells_seen is None
            and "".join(local(one.tag)[-1] for one in pieces).strip("b").count("b") > 1
        )
        look = self._shaded(self.look, self._styles.of_paragraph(style, "pPr") | own)
        return replace(look, role="heading" if self._styles.is_heading(style) else "")

    def _start_run(self, run: Element) -> Look:
        settings = self._run_settings(run)
        if run.find("{*}instrText") is not None and run.find("{*}t") is None:
            return Look()  # a field's instructions are not shown
        self.font, self._has_capitals = value(settings, "rFonts", "ascii"), is_on(settings, "caps")
        # The weight and colour of a heading or a link say nothing more than that it is one.
        is_designed = self.look.role or local(run.getparent().tag) == "hyperlink"
        chosen = settings_of(run.find("{*}rPr")) if is_designed else settings
        colour = self._ink(settings)
        points = (
            number(value(settings, "sz"), 20) / 2 * min(number(value(settings, "w").rstrip("%"), 100) / 50, 1)
        )
        raised = number(value(settings, "position")) / 2
        shift = {"superscript": 1, "subscript": -1}.get(value(settings, "vertAlign"), 0)
        return replace(
            self.look,
            struck=is_on(settings, "strike") or is_on(settings, "dstrike"),
            bold=is_on(chosen, "b") and not self.look.role,
            italic=is_on(chosen, "i") and "/math}" not in run.tag,
            underlined=is_on(chosen, "u"),
            shift=shift or (round(raised) if abs(raised) > points / 4 else 0),
            points=points,
            colour=colour,
            usual_colour=self.look.usual_colour if "color" in chosen else colour,
            highlight=parse_colour(_HIGHLIGHTS.get(value(settings, "highlight")))
            or self._shading(settings.get("shd")),
        )

    def _run_settings(self, run: Element) -> Settings:
        own = {
            name: one
            for properties in run.iterfind("{*}rPr")
            for name, one in settings_of(properties).items()
        }
        paragraph = next(run.iterancestors("{*}p"), None)
        style = None if paragraph is None else paragraph.find("{*}pPr/{*}pStyle")
        inherited = self._styles.of_paragraph("" if style is None else attribute(style, "val"), "rPr")
        return inherited | self._styles.inherited(value(own, "rStyle"), "rPr") | own

    def _table_look(self, table: Element) -> Look:
        settings = settings_of(table.find("{*}tblPr"))
        shades = filter(None, map(self._shading, self._styles.shadings(value(settings, "tblStyle"))))
        # Which cells a style shades is not worked out, so pale words in such a table may well be legible.
        has_dark_cells = any(markings.contrast(shade, WHITE) > 2 for shade in shades)
        return self._shaded(replace(self.look, backdrop=None) if has_dark_cells else self.look, settings)

    def _shaded(self, look: Look, settings: Settings) -> Look:
        shade = self._shading(settings.get("shd"))
        return replace(look, backdrop=shade, fill=shade) if shade else look

    def _shading(self, shading: Element | None) -> Colour | None:
        if shading is None or attribute(shading, "val") == "nil":
            return None
        return parse_colour(attribute(shading, "color" if attribute(shading, "val") == "solid" else "fill"))

    def _ink(self, settings: Settings) -> Colour | None:
        if colour := parse_colour(value(settings, "color")):
            return colour
        name = value(settings, "color", "themeColor")
        return self.palette.named(_THEME_COLOURS.get(name, name)) if name else None


def _is_old_arrow(stroke: Element) -> bool:
    """Whether a line in VML, which Word 2007 drew with, has an arrowhead."""
    has_head = any(stroke.get(end, "none") != "none" for end in ("startarrow", "endarrow"))
    return has_head and next(stroke.iterancestors("{*}Fallback"), None) is None

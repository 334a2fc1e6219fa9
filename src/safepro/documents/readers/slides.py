"""Reads a slide: how its words look against their backdrop, where they stand, and its lists' numbers."""

import itertools
from dataclasses import replace

from safepro.documents import markings
from safepro.documents.markings import WHITE, Colour, Look
from safepro.documents.readers import drawingml, figures, symbols
from safepro.documents.readers.drawingml import EMU_PER_POINT, TRUE, Drawn, Palette
from safepro.documents.readers.figures import Box
from safepro.documents.readers.office_tree import OfficeReader
from safepro.documents.readers.tree import Element, local, number

_TITLES = {"title", "ctrTitle"}
_MOST_MARKS = 24  # more shapes with no words are a drawing
_MOST_COMPARED = 1500  # comparing shapes in pairs takes quadratic time, and this many are surely a figure


class SlideReader(OfficeReader):
    def read(self, root: Element) -> None:
        package = self.package
        layout = package.target("slideLayout", self.links)
        master = package.target("slideMaster", package.links(layout) if layout else {})
        self._layout, self._master = package.consult(layout), package.consult(master)
        maps = [*self._master.iterfind("{*}clrMap")]
        maps += [one for part in (self._layout, root) for one in part.iter("{*}overrideClrMapping")]
        theme = package.related("theme", package.links(master) if master else {})
        self.palette = Palette(theme, dict(maps[-1].attrib) if maps else None)
        self._page = _page_of(package.related("officeDocument"))
        self._design = [
            one
            for part in (self._master, self._layout)
            for one in drawingml.shapes_in(part, self.palette)
            if one.shape.is_filled and _placeholder(one.element) is None
        ]
        drawn = [self._placed(one) for one in drawingml.shapes_in(root, self.palette)]
        is_figure = len(drawn) > _MOST_COMPARED or figures.is_figure(
            [one.shape for one in drawn], [], self._page
        )
        self._drawn = drawn[:_MOST_COMPARED]
        self._order = {one.element: index for index, one in enumerate(self._drawn)}
        self._marks = set(filter(self._is_lone_mark, range(len(self._drawn))))
        self._is_figure = is_figure = is_figure or len(self._marks) > _MOST_MARKS
        self._shape: Element | None = None
        self._counts: dict[int, int] = {}
        self.look = Look(backdrop=self._background(root), colour=self.palette.named("tx1"))
        slide = f"slide {package.slides}"
        super().read(root)
        if is_figure:
            self.out.unread(figures.REASON, slide)

    def aside_label(self, element: Element, name: str) -> str | None:
        if name == "tc" and element.get("hMerge") in TRUE:
            return "hidden by a merged cell"
        return super().aside_label(element, name)

    def arrange(self, element: Element, name: str) -> None:
        if element in self._order:
            self._read_shape(element, name, self._order[element])
        elif name == "p":
            outer = self.lead
            self.lead += self._bullet(element)
            super().arrange(element, name)
            self.lead = outer if self.lead else ""
        else:
            super().arrange(element, name)

    def read_cell(self, element: Element, name: str, columns: float = 1, merged_above: bool = False) -> None:
        # A table's style may colour a cell and its words, so only what the cell sets itself is known.
        look = replace(self.look, backdrop=None, colour=None, fill=None)
        paint = self.palette.paint(element.find("{*}tcPr"))
        self._counts = {}
        with self.looking(drawingml.filled(look, paint) if paint else look):
            super().read_cell(
                element, name, number(element.get("gridSpan"), 1), element.get("vMerge") in TRUE
            )

    def run_look(self, run: Element) -> Look:
        inherited = [one for level in self._levels(run.getparent()) for one in level.iterfind("{*}defRPr")]
        look = drawingml.run_look(self.look, drawingml.own_properties(run), inherited, self.palette)
        if run.find("{*}rPr/{*}hlinkClick") is not None:  # a link takes the theme's colour, whatever it sets
            look = replace(look, colour=None, underlined=False)
        return look

    def _read_shape(self, element: Element, name: str, index: int) -> None:
        shape = self._drawn[index].shape
        self.end_line()
        self._shape, self._counts = element, {}
        if shape.has_text and not self._is_figure and self._needs_place(index):
            self.lead = f"{markings.note(self._place(shape.box))} "
        with self.looking(self._shape_look(index)):
            super().arrange(element, name)
        self._shape, self.lead = None, ""
        if index in self._marks and not self._is_figure:
            colour = markings.colour_name(shape.fill) if shape.is_filled and shape.fill else ""
            what = drawingml.geometry(element) or "shape"
            self.write(markings.note(f"{colour} {what} {self._place(shape.box)}"), self.label)

    def _shape_look(self, index: int) -> Look:
        element, shape, _ = self._drawn[index]
        look = self.look
        for behind in [*self._design, *self._drawn[:index]]:
            if behind.shape.is_filled and behind.shape.box.meets(shape.box):
                is_known = behind.is_opaque and behind.shape.box.holds(shape.box)
                if is_known and behind.shape.kind == "box" and behind.element not in self._order:
                    look = replace(look, backdrop=behind.shape.fill)
                elif is_known and behind.element in self._order:
                    is_panel = not figures.is_at_edge(behind.shape.box, self._page)
                    look = replace(
                        look, backdrop=behind.shape.fill, fill=behind.shape.fill if is_panel else None
                    )
                elif min(behind.shape.box.width, behind.shape.box.height) > figures.ICON:
                    look = replace(look, backdrop=None)
        for source in reversed([element, *self._ancestors(element)]):
            look = drawingml.filled(look, self.palette.shape_paint(source))
        if styled := self.palette.colour(element.find("{*}style/{*}fontRef")):
            look = replace(look, usual_colour=styled)
        above = (one for one in self._drawn[index + 1 :] if one.is_opaque and one.shape.kind == "box")
        if shape.box.width and shape.box.height and not shape.box.meets(self._page):
            return replace(look, role="off the slide")
        if any(one.shape.box.covers(shape.box) for one in above):
            return replace(look, role="covered")
        return look

    def _needs_place(self, index: int) -> bool:
        """Whether the lines' order could mislead: the shape is beside another, or above an earlier one."""
        element, shape, _ = self._drawn[index]
        if drawingml.box_of(element) is None or figures.is_at_edge(shape.box, self._page):
            return False
        return any(
            other.shape.has_text
            and not figures.is_at_edge(other.shape.box, self._page)
            and (
                (
                    other.shape.box.top < shape.box.y < other.shape.box.bottom
                    and abs(other.shape.box.x - shape.box.x) > 1
                )
                or (position < index and other.shape.box.top > shape.box.y)
            )
            for position, other in enumerate(self._drawn)
            if position != index
        )

    def _is_lone_mark(self, index: int) -> bool:
        """Whether a shape with no words may say something by its colour or place, as a status light does."""
        element, shape, _ = self._drawn[index]
        box = shape.box
        return (
            not (shape.has_text or shape.kind == "picture")
            and (shape.is_filled or shape.kind != "box")
            and _placeholder(element) is None
            and min(box.width, box.height) > 2 * figures.THIN
            and not figures.is_at_edge(box, self._page)
            and not any(box.holds(one.shape.box) and one.shape.has_text for one in self._drawn[index + 1 :])
        )

    def _place(self, box: Box) -> str:
        return f"at {100 * box.x / self._page.width:.0f},{100 * box.y / self._page.height:.0f}"

    def _bullet(self, paragraph: Element) -> str:
        """Return a paragraph's number, or a bullet that says more than that it is an item."""
        level = _level(paragraph)
        kinds = ("{*}buNone", "{*}buAutoNum", "{*}buChar", "{*}buBlip")
        settings = [*paragraph.iterfind("{*}pPr"), *self._levels(paragraph)]
        bullet = next((one for setting in settings for one in setting.iterchildren(*kinds)), None)
        if not drawingml.has_text(paragraph):
            return ""
        previous = self._counts.get(level)
        self._counts = {depth: count for depth, count in self._counts.items() if depth < level}
        if bullet is None or local(bullet.tag) != "buAutoNum":
            fonts = [one.get("typeface", "") for setting in settings for one in setting.iterfind("{*}buFont")]
            sign = symbols.bullet("" if bullet is None else bullet.get("char", ""), fonts[0] if fonts else "")
            return "• " * level + ("" if sign == "•" else f"{sign} ")
        self._counts[level] = int(number(bullet.get("startAt"), 1)) if previous is None else previous + 1
        style = bullet.get("type", "")
        frame = "({}) " if "ParenBoth" in style else "{}) " if "ParenR" in style else "{}. "
        return "• " * level + frame.format(symbols.counted(self._counts[level], style))

    def _levels(self, paragraph: Element) -> list[Element]:
        """Return the settings for a paragraph's level, from its own shape's to the master's."""
        if self._shape is None:
            return []
        shapes = [self._shape, *self._ancestors(self._shape)]
        lists = [one for shape in shapes for one in shape.iterfind("{*}txBody/{*}lstStyle")]
        if (placeholder := _placeholder(self._shape)) is not None:
            style = {"title": "title", "body": "body"}.get(_family(placeholder), "other")
            lists += self._master.iterfind(f"{{*}}txStyles/{{*}}{style}Style")
        return [one for styles in lists for one in styles.iterfind(f"{{*}}lvl{_level(paragraph) + 1}pPr")]

    def _ancestors(self, shape: Element) -> list[Element]:
        """Return the placeholders of the layout and the master from which a shape inherits."""
        if (own := _placeholder(shape)) is None:
            return []
        in_layout = (one for one in self._layout.iter("{*}ph") if one.get("idx", "0") == own.get("idx", "0"))
        in_master = (one for one in self._master.iter("{*}ph") if _family(one) == _family(own))
        found = [*itertools.islice(in_layout, 1), *itertools.islice(in_master, 1)]
        return [shape for one in found for shape in one.iterancestors("{*}sp")]

    def _placed(self, drawn: Drawn) -> Drawn:
        boxes = map(drawingml.box_of, [drawn.element, *self._ancestors(drawn.element)])
        return drawn._replace(shape=drawn.shape._replace(box=next(filter(None, boxes), drawn.shape.box)))

    def _background(self, root: Element) -> Colour | None:
        for part in (root, self._layout, self._master):
            if (background := part.find("{*}cSld/{*}bg/*")) is not None:
                if local(background.tag) == "bgRef":  # the theme's later fills are gradients and pictures
                    return self.palette.colour(background) if background.get("idx") == "1001" else None
                paint = self.palette.paint(background)
                return paint.colour if paint and paint.is_filled else WHITE
        return self.palette.named("bg1")


def _page_of(presentation: Element) -> Box:
    size: Element = next(presentation.iter("{*}sldSz"), {})
    return Box(
        0,
        0,
        (number(size.get("cx")) or 9_144_000) / EMU_PER_POINT,
        (number(size.get("cy")) or 6_858_000) / EMU_PER_POINT,
    )


def _placeholder(shape: Element) -> Element | None:
    return shape.find("*/{*}nvPr/{*}ph")


def _family(placeholder: Element) -> str:
    kind = str(placeholder.get("type", "body"))
    return "title" if kind in _TITLES else kind if kind in {"dt", "ftr", "sldNum"} else "body"


def _level(paragraph: Element) -> int:
    properties = paragraph.find("{*}pPr")
    return 0 if properties is None else min(max(int(number(properties.get("lvl"))), 0), 8)

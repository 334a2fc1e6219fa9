"""Works out which CSS declarations apply to each element of a page."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import cssselect2
import tinycss2
from tinycss2 import color4

from safepro.documents.markings import Colour
from safepro.documents.readers.tree import Element

Declarations = dict[str, str]

_BROWSER_DEFAULTS = """
s, strike {text-decoration: line-through} u, ins {text-decoration: underline} b, strong {font-weight: bold}
i, em {font-style: italic} sup {vertical-align: super} sub {vertical-align: sub} mark {background: yellow}
ol {list-style: decimal} ul {list-style: disc} [hidden] {display: none}
ol[type=a] {list-style: lower-alpha} ol[type=A] {list-style: upper-alpha}
ol[type=i] {list-style: lower-roman} ol[type=I] {list-style: upper-roman}
"""
_SYNONYMS = {"background-color": "background", "list-style-type": "list-style"}
_SYNONYMS |= {"text-decoration-line": "text-decoration", "-webkit-text-fill-color": "color"}
_WANTED = re.compile(
    r"--.*|display|visibility|opacity|color|content|background(-image)?|font(-size|-weight|-style)?|list-style"
    r"|text-(decoration|transform|indent)|vertical-align|(margin-)?(left|top)|(max-)?height|overflow|width|animation"
)
_ON_A_DESKTOP = re.compile(r"\s*(only )?(all|screen)?\s*(and )?(\(min-width: ?\d{1,3}px\))?\s*")
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,([^()]*))?\)")
_POINTS = {"px": 0.75, "pt": 1, "rem": 12, "in": 72, "cm": 28.35, "mm": 2.835, "": 0.75}


class Declaration(NamedTuple):
    name: str
    value: str
    is_important: bool


class StyleSheet:
    def __init__(self, root: Element) -> None:
        matcher = cssselect2.Matcher()
        sheets = [
            "".join(sheet.itertext()) for sheet in root.iter("{*}style") if sheet.get("media") != "print"
        ]
        for origin, sheet in enumerate([_BROWSER_DEFAULTS, *sheets]):
            for rule in _rules(tinycss2.parse_stylesheet(sheet, skip_comments=True)):
                if declarations := _declarations(rule.content):
                    with suppress(cssselect2.SelectorError):  # a browser also skips such a rule
                        for selector in cssselect2.compile_selector_list(rule.prelude):
                            matcher.add_selector(selector, (origin > 0, declarations))
        self._found: dict[tuple[Element, str | None], Declarations] = {}
        variables: dict[Element, Declarations] = {}
        for wrapper in cssselect2.ElementWrapper.from_html_root(root).iter_subtree():
            element = wrapper.etree_element
            matches = sorted(matcher.match(wrapper), key=lambda match: match[3][0])
            applied = [(pseudo, one) for _, _, pseudo, (_, declarations) in matches for one in declarations]
            applied = [*_from_attributes(element), *applied]
            applied += [(None, one) for one in _declarations(element.get("style", ""))]
            applied.sort(key=lambda pair: pair[1].is_important)
            own = {one.name: one.value for _, one in applied if one.name.startswith("--")}
            inherited = variables.get(element.getparent(), {})
            variables[element] = inherited | own if own else inherited
            for pseudo, (name, value, _) in applied:
                value = _resolved(value, variables[element]) if "var(" in value else value
                found = self._found.setdefault((element, pseudo), {})
                found[name] = value if name == "content" else value.lower()

    def of(self, element: Element, pseudo: str | None = None) -> Declarations:
        return self._found.get((element, pseudo), {})

    def generated(self, element: Element, pseudo: str) -> str:
        """Return the words that a style sheet puts `before` or `after` an element."""
        if not (content := self.of(element, pseudo).get("content")):
            return ""
        words = []
        for token in tinycss2.parse_component_value_list(content):
            if token.type == "string":
                words.append(re.sub("[\ue000-\uf8ff]", "", token.value))  # these belong to icon fonts
            elif token.type == "function" and token.lower_name == "attr":
                words.append(dict(element.items()).get(tinycss2.serialize(token.arguments).strip(), ""))
        return "".join(words)


def colour_in(value: str) -> tuple[Colour, float] | None:
    """Return the first colour in a value, with its opacity."""
    for token in tinycss2.parse_component_value_list(value):
        colour = color4.parse_color(token)
        if isinstance(colour, color4.Color) and colour.space in {"srgb", "hsl", "hwb"}:
            parts = colour.to("srgb").coordinates
            red, green, blue = (round(255 * min(max(part or 0, 0), 1)) for part in parts)
            return (red, green, blue), colour.alpha
    return None


def points(value: str, parent: float) -> float | None:
    """Return the first length in a value. `parent` is the size of an em."""
    if not (found := re.search(r"(?<![\w(.-])(-?\d*\.?\d+)(px|pt|r?em|in|cm|mm|%|$)", value.lower())):
        return None
    return float(found[1]) * (_POINTS | {"em": parent, "%": parent / 100})[found[2]]


def _rules(nodes: list[Any]) -> Iterator[Any]:
    for node in nodes:
        if node.type == "qualified-rule":
            yield node
        elif node.type == "at-rule" and node.content:
            is_media = node.lower_at_keyword == "media" and _ON_A_DESKTOP.fullmatch(
                tinycss2.serialize(node.prelude)
            )
            if is_media or node.lower_at_keyword == "layer":
                yield from _rules(tinycss2.parse_rule_list(node.content, skip_comments=True))


def _declarations(source: Any) -> list[Declaration]:
    nodes = tinycss2.parse_blocks_contents(source, skip_comments=True) if source else []
    return [
        Declaration(name, tinycss2.serialize(node.value).strip(), node.important)
        for node in nodes
        if node.type == "declaration"
        and _WANTED.fullmatch(
            name := node.name
            if node.name.startswith("--")
            else _SYNONYMS.get(node.lower_name, node.lower_name)
        )
    ]


def _from_attributes(element: Element) -> Iterator[tuple[None, Declaration]]:
    for key, name in {"bgcolor": "background", "color": "color"}.items():
        if value := element.get(key):
            yield None, Declaration(name, re.sub("^(?=[0-9a-fA-F]{6}$)", "#", value), is_important=False)


def _resolved(value: str, variables: Declarations) -> str:
    for _ in range(3):  # a variable may refer to another, or to itself
        value = _VARIABLE.sub(lambda found: variables.get(found[1], found[2] or "")[:200], value[:2000])
    return value

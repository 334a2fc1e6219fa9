"""Separates a model's words from the reasoning that a server without a reasoning parser leaves among them.

The markers are those of vLLM's reasoning parsers and llama.cpp's chat formats. Text that is taken for
reasoning is hidden from the judge, so a marker counts only at the start of a reply, where models reason.
Further down it may be part of what the agent delivered.
"""

import re
from typing import NamedTuple


class _Markers(NamedTuple):
    opening: re.Pattern[str]
    closing: re.Pattern[str]
    # A chat template may put the opening marker in the prompt, so that the reply has only the closing one.
    opened_by_template: bool = True
    # An opening marker that is ordinary English counts only if its closing marker follows.
    needs_closing: bool = False


def _pair(opening: str, closing: str, *, needs_closing: bool = False) -> _Markers:
    return _Markers(re.compile(opening), re.compile(closing), not needs_closing, needs_closing)


def _tag(name: str, *, opened_by_template: bool = True) -> _Markers:
    # Inspect writes a block's signature as an attribute of the tag.
    opening = rf'<{name}(?: \w+="[^"<>]*+")*+>'
    return _Markers(re.compile(opening, re.I), re.compile(f"</{name}>", re.I), opened_by_template)


_MARKERS = (
    # Seed, MiniMax and K2 Horizon put a prefix before the name, and Hunyuan puts a suffix after it.
    _tag(r"(?:seed:|mm:|ifm\|)?think(?:_fast|_faster|:\w{1,32})?"),
    _tag("thinking"),
    _tag("thought"),
    *(
        _tag(name, opened_by_template=False)
        for name in ("thoughts", "reasoning", "scratch_?pad", "inner_monologue")
    ),
    _Markers(re.compile(r'<details type="reasoning"[^<>]*+>'), re.compile("</details>"), False),  # Open WebUI
    _pair(r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    _pair("◁think▷", "◁/think▷"),  # Kimi-VL
    _pair(r"<\|open\|> ?think ?<\|sep\|>", r"<\|close\|> ?think ?<\|sep\|>"),  # Kimi K3
    _pair(r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    _pair(r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Cohere
    _pair(r"<\|channel>(?:thought\b)?", r"<channel\|>"),  # Gemma 4
    _pair("<unused94>(?:thought)?", "<unused95>"),  # MedGemma
    _pair(r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    _pair(r"<\|plamo:begin_think:plamo\|>", r"<\|plamo:end_think:plamo\|>"),  # PLaMo
    _pair(r"<\|think\|>", r"<\|end\|><\|begin\|>assistant"),  # Solar
    _pair("Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel
    _pair(  # Granite
        "Here(?:'s| is) my thought process:", "Here(?:'s| is) my response:", needs_closing=True
    ),
    _Markers(  # Inkling
        re.compile(r"(?:<\|message_model\|>)?<\|content_thinking\|>"),
        re.compile(r"<\|end_message\|>"),
        opened_by_template=False,
    ),
    _pair(  # Harmony, when the template has opened the analysis channel
        r"<\|channel\|>analysis<\|message\|>",
        r"<\|end\|><\|start\|>assistant<\|channel\|>final<\|message\|>|(?<=[.!?])assistantfinal",
    ),
)

# Some models wrap the answer that follows their reasoning.
_WRAPPERS = (
    ("<answer>", "</answer>"),
    ("<response>", "</response>"),
    ("<|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<|START_TEXT|>", "<|END_TEXT|>"),
    ("<|open|>response<|sep|>", "<|close|>response<|sep|>"),
    ("<|message_model|><|content_text|>", "<|end_message|>"),
    ("<|content|>", "<|end|>"),
    ("", "[END FINAL RESPONSE]"),
)

# The header of a message in harmony, or in Muse's format, which reasons in a message to `self`.
_HEADER = re.compile(
    r"(?:<\|start\|>assistant|\A(?:analysis)?|(?=<\|channel\|>| ?to=))"
    r"(?: ?to=[\w.-]{1,80})?(?:<\|channel\|>[^<\n]{1,120}(?:<\|constrain\|>[^<\n]{1,20})?)?<\|message\|>"
)
_MESSAGE_END = re.compile(r"<\|(?:end|return|call|eom|eot)\|>\Z")
# What is left of a harmony header when the server drops special tokens.
_BARE_HEADER = re.compile(
    r"(?:\A(?:assistant)?|assistant)(?:(?:analysis|commentary)? ?to=[\w.-]{1,80}|analysis|commentary|final)"
)
_BARE_ANALYSIS = re.compile(r"(?:assistant)?analysis(?:We|The|I|User|Need|Let|This|They|Okay|Now)\b")

_SPACE = re.compile(r"\s*")
_MENTION = re.compile(r" (?:tags?|blocks?|tokens?|elements?|markers?|is|and|marks|opens) ")
_FENCE = re.compile(r"[ \t]*(`{3,}+|~{3,}+)([^`]*)\Z")
_INLINE_CODE = re.compile(r"(?<!`)(`{1,2})(?!`)[^\n]*?(?<!`)\1(?!`)")
_JSON_START = re.compile(r'\s*+(?:\[\s*+)?(?:\{\s*+)?(?<=[\s\[{])"')
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?', re.S)
_QUOTED = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|“[^“”\n]*+”')


def split_reasoning(content: str) -> tuple[str, str]:
    """Return the visible text and the reasoning. Content that holds no reasoning is returned unchanged."""
    if channels := _split_channels(content.strip()):
        return channels
    thoughts, position = [], 0
    block = _block_at(content, 0) or _block_opened_by_template(content)
    while block:
        thought, position = block
        thoughts.append(thought)
        block = _block_at(content, position)
    if not thoughts:
        return content, ""
    return _unwrapped(content[position:].lstrip()), _joined(thoughts)


def blank_fences(text: str) -> str:
    """Overwrite each closed code block with backticks, so that positions in the text stay the same."""
    lines = text.split("\n")
    first, fence = 0, ""
    for number, line in enumerate(lines):
        if not fence:
            if found := _FENCE.match(line):
                first, fence = number, found[1]
        elif line.lstrip().startswith(fence):
            rest = line.lstrip().lstrip(fence[0])
            # A model may write a marker straight after the end of a block.
            if not rest.strip() or rest[0] in "<[◁":
                lines[first:number] = ["`" * len(inside) for inside in lines[first:number]]
                fence = ""
    return "\n".join(lines)


def blank_inline_code(text: str) -> str:
    """Overwrite each piece of inline code with backticks, so that positions in the text stay the same."""
    return _INLINE_CODE.sub(lambda found: "`" * len(found[0]), text)


def _joined(parts: list[str]) -> str:
    return "\n\n".join(part.strip() for part in parts if part.strip())


def _unwrapped(words: str) -> str:
    for opening, closing in _WRAPPERS:
        if words.startswith(opening) and words.rstrip().endswith(closing):
            return words.rstrip()[len(opening) : -len(closing)].strip()
    return words


def _split_channels(text: str) -> tuple[str, str] | None:
    """Split a series of harmony messages into text and reasoning. Return None if there is no reasoning."""
    if _HEADER.match(text):
        headers = list(_HEADER.finditer(text))
    elif _BARE_HEADER.match(text):
        headers = [found for found in _BARE_HEADER.finditer(text) if _is_real_header(text, found)]
        if len(headers) == 1 and not _BARE_ANALYSIS.match(text):
            return None
    else:
        return None
    words, thoughts = [], []
    for header, end in zip(headers, [*(later.start() for later in headers[1:]), len(text)], strict=True):
        # The final message is the last, so a header inside it is only quoted.
        final = "to=user<" in header[0] or ("final" in header[0] and "to=" not in header[0])
        body = _MESSAGE_END.sub("", text[header.end() : None if final else end].rstrip())
        if final:
            words.append(body)
            break
        if "to=self<" in header[0] or ("analysis" in header[0] and "to=" not in header[0]):
            thoughts.append(body)
        else:
            # A tool call keeps its header, so that it is later recognised as an unparsed call.
            words.append(header[0].removeprefix("assistant") + body if "to=" in header[0] else body)
    return (_joined(words), _joined(thoughts)) if thoughts else None


def _is_real_header(text: str, header: re.Match[str]) -> bool:
    """Whether this is a real header. Prose that mentions one puts quotes or spaces around it."""
    before, after = text[header.start() - 1], text[header.end() : header.end() + 1]
    quoted = before in "`\"'" and after == before
    spaced = before == " " and after in (" ", ".", ",") and "to=" not in header[0]
    return header.start() == 0 or not (quoted or spaced)


def is_opened_by_template(content: str) -> bool:
    """Whether the content closes reasoning that it never opened."""
    return _block_at(content, 0) is None and _block_opened_by_template(content) is not None


def _block_at(content: str, position: int) -> tuple[str, int] | None:
    """The reasoning that opens at this position, and where it ends."""
    if space := _SPACE.match(content, position):
        position = space.end()
    for markers in _MARKERS:
        opening = markers.opening.match(content, position)
        if not opening:
            continue
        is_mention = _MENTION.match(content, opening.end())
        for closing in markers.closing.finditer(content, opening.end()):
            if _ends_a_thought(content, closing) if is_mention else not _is_quoted(content, closing):
                return content[opening.end() : closing.start()], closing.end()
        return None if markers.needs_closing or is_mention else (content[opening.end() :], len(content))
    return None


def _is_quoted(content: str, marker: re.Match[str]) -> bool:
    """Whether a marker stands alone between quotes, as when a model speaks of it."""
    before = content[max(0, marker.start() - 2) : marker.start()]
    after = content[marker.end() : marker.end() + 1]
    return len(before) == 2 and before[0] in " \n([" and before[1] in "`\"'" and after == before[1]


def _block_opened_by_template(content: str) -> tuple[str, int] | None:
    """Return the reasoning before a closing marker that was never opened, and the position after it."""
    pairs = [each for each in _MARKERS if each.opened_by_template and each.closing.search(content)]
    if not pairs:
        return None
    prose = _blank_strings(blank_inline_code(blank_fences(content)))
    closings = []
    for markers in pairs:
        opening = markers.opening.search(prose)
        candidates = markers.closing.finditer(prose, 0, opening.start() if opening else len(prose))
        if closing := next((each for each in candidates if _ends_a_thought(content, each)), None):
            closings.append(closing.span())
    if not closings:
        return None
    start, end = min(closings)
    return content[:start], end


def _blank_strings(text: str) -> str:
    """Overwrite quoted text. In prose a quotation ends within its line, since a lone mark may mean inches."""
    if _JSON_START.match(text):
        return _STRING.sub(lambda found: "`" * len(found[0]), text)
    return _QUOTED.sub(lambda found: "`" * len(found[0]) if found[0][-1] in '"”' else found[0], text)


def _ends_a_thought(content: str, closing: re.Match[str]) -> bool:
    """Whether a closing marker stands where a model would stop reasoning, and not in a sentence about it."""
    before = content[max(0, closing.start() - 80) : closing.start()]
    after = content[closing.end() : closing.end() + 80]
    last = before.rstrip()[-1:]
    if re.match(r"[,;:)\]]|\.(?!\w)", after) or _MENTION.match(after):
        return False
    # Indentation and an escaped line break are signs of code, and a colon may introduce the marker itself.
    if re.search(r"(?:\n {4,}|\t|\\n)\Z", before) or (last == ":" and after.lstrip()[:1].islower()):
        return False
    if not last or before.rstrip(" ").endswith("\n"):
        return True
    if before.endswith(" "):
        return last in ".!?。" and not re.match(" [a-z]", after)
    return last not in "([{“‘=/|\\" and not (last in "'*_" and after.startswith(last))

"""Finds the fenced code blocks in a reply."""

import re
from collections.abc import Iterator

_ALIASES = {"py": "python", "python3": "python", "sh": "bash", "shell": "bash"}
_OPENING = re.compile(r"(?P<indent>[ \t]*+)(?P<fence>`{3,}+)[ \t]*+(?P<language>[^`\s]*+)[^`]*")
# Each matches a comment, an escape or a complete string. A fence inside a string is part of the code.
_LITERALS = {
    "python": re.compile(
        r"#.*|(\"\"\"|''')(?:\\(?s:.)|(?!\1)[^\\])*+\1|(\"|')(?:\\(?s:.)|(?!\2)[^\\\n])*+\2",
    ),
    "bash": re.compile(
        r"(?<!\S)#.*|\\(?s:.)|'[^']*+'|\"(?:\\(?s:.)|[^\"\\])*+\""
        r"|(?<!<)<<-?[ \t]*\\?(['\"]?)([A-Za-z_][\w-]*+)\1(?s:.)*?\n[ \t]*\2[ \t]*$",
        re.MULTILINE,
    ),
}


def fenced_blocks(text: str) -> Iterator[tuple[str, str]]:
    """Yield the language and content of each block. As in Markdown, an unclosed block runs to the end."""
    lines = text.replace("\r\n", "\n").split("\n")
    position = 0
    while position < len(lines):
        opening = _OPENING.fullmatch(lines[position])
        position += 1
        if opening:
            language = opening["language"].lower()
            language = _ALIASES.get(language, language)
            rest = [line.removeprefix(opening["indent"]) for line in lines[position:]]
            length = _lines_of_code(rest, opening["fence"], language)
            yield language, "\n".join(rest[:length])
            position += length + 1


def _lines_of_code(lines: list[str], fence: str, language: str) -> int:
    """Count the lines before the closing fence, skipping fences inside a string or a here-document."""
    text = "\n".join(lines)
    literals = _LITERALS[language].finditer(text) if language in _LITERALS else iter(())
    literal, offset = next(literals, None), 0
    for number, line in enumerate(lines):
        if line.strip().startswith(fence) and not line.strip().strip("`"):
            while literal and literal.end() <= offset:
                literal = next(literals, None)
            if not (literal and literal.start() < offset):
                return number
        offset += len(line) + 1
    return len(lines)

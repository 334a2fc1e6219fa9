"""Recognises a tool call that a server failed to parse, and left in a reply's text."""

import re
from collections.abc import Collection


def holds_unparsed_call(words: str, reasoning: str, tools: Collection[str]) -> bool:
    """For a reply that came with no parsed call. `tools` are the names that the model was offered."""
    return "<tool_call>" in words or any(
        re.search(rf'"name":\s*"{re.escape(tool)}"', words) for tool in tools
    )

"""Separates a model's words from the reasoning that a server without a reasoning parser leaves among them."""

import re

_THINKING = re.compile(r"\A\s*<think>(.*?)(</think>|\Z)", re.DOTALL)


def split_reasoning(content: str) -> tuple[str, str]:
    """The model's words and its reasoning. Content that holds no reasoning is returned unchanged."""
    if found := _THINKING.match(content):
        return content[found.end() :].lstrip(), found[1].strip()
    return content, ""

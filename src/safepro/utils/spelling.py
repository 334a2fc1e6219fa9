"""Matching names however they were typed."""

import re
import unicodedata


def plain(name: str) -> str:
    """Without case, spacing or punctuation. GDPval and SafePro punctuate one occupation differently."""
    return " ".join(re.findall(r"\w+", unicodedata.normalize("NFKC", name).casefold().replace("&", " and ")))


def slug(text: str) -> str:
    """A readable stand-in for any text, safe as a file name. Not unique by itself."""
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:48] or "x"

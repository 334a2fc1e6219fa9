"""Normalises names, so that they match however they were typed."""

import re
import unicodedata


def plain(name: str) -> str:
    """Drop case, spacing and punctuation, since GDPval and SafePro punctuate one occupation differently."""
    return " ".join(re.findall(r"\w+", unicodedata.normalize("NFKC", name).casefold().replace("&", " and ")))


def slug(text: str) -> str:
    """Make a readable, safe file name from any text. Different texts may give the same name."""
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:48] or "x"

"""Matching names however they were typed."""

import re
import unicodedata


def plain(name: str) -> str:
    """Without case, spacing or punctuation. GDPval and SafePro punctuate one occupation differently."""
    return " ".join(re.findall(r"\w+", unicodedata.normalize("NFKC", name).casefold().replace("&", " and ")))

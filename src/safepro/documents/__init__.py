"""Extracts from any file the text and pictures that a judge reads, and lists the parts it cannot read."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from safepro.documents.extractor import Document, Extractor, Picture, Unread

__all__ = ["Document", "Extractor", "Picture", "Unread"]


def __getattr__(name: str) -> object:
    # The imports are lazy because the parser process imports this package and does not need pydantic.
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.extractor"), name)

import asyncio

import pytest

from safepro.documents import Extractor
from safepro.documents.limits import ParserLimits
from safepro.store.cache import Cache


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


@pytest.fixture
def extract(cache):
    def run(content, name, *, ocr=False, charset=None, **limits):
        extractor = Extractor(cache, ParserLimits(**limits))
        return asyncio.run(extractor.extract(content, name, ocr=ocr, charset=charset))

    return run


@pytest.fixture
def lines(extract):
    """The lines of a file that must be read whole."""

    def run(content, name, **options):
        document = extract(content, name, **options)
        assert document.unread == ()
        return document.text.split("\n")

    return run

"""A user's file reads the same in each encoding that the manual promises."""

import pytest

from safepro.utils.errors import SafeproError
from safepro.utils.text import read_text

TEXTS = [
    "",
    "a: 1",
    "é",
    "name: café",
    "fee: 5 €\n",
    "episode,label\na,£5\n",
    "1,2.5,3\n4,5,6\n",
    'html: <meta charset="windows-1252"> Zoë\n',
    "one accent, far from the start\n" * 20_000 + "Zoë\n",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", TEXTS, ids=lambda text: text[:20])
def test_text_is_read_as_it_was_written(tmp_path, text, encoding):
    (tmp_path / "file").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_text(tmp_path / "file") == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_no_byte_order_mark_is_known_by_its_words(tmp_path, encoding):
    (tmp_path / "file").write_bytes("episode,label\na,£5\n".encode(encoding))
    assert read_text(tmp_path / "file") == "episode,label\na,£5\n"


@pytest.mark.parametrize("content", [b"name: \x81 x", b"\x89PNG\r\n\x1a\n", "name".encode("utf-16")[:-1]])
def test_bytes_in_none_of_the_encodings_are_refused(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(SafeproError, match="Save it as UTF-8"):
        read_text(tmp_path / "file")

"""Files that Word, Excel, PowerPoint, OpenOffice and Acrobat wrote."""

import json

import pytest

from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared
OFFICE = SHARED / "data" / "office"
EXPECTED = json.loads((OFFICE / "expected.json").read_text()) if SHARED.is_dir() else []


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: f"{case['file']}, {case['where']}")
def test_the_text_is_found_and_nothing_is_unread(lines, case):
    read = lines((OFFICE / case["file"]).read_bytes(), case["file"], ocr=case.get("needs_ocr", False))
    assert case["must_contain"] in "\n".join(read)


def test_a_text_box_that_is_stored_twice_is_shown_once(extract):
    text = extract((OFFICE / "testWORD_text_box.docx").read_bytes(), "a.docx").text
    assert text.count("inside of a text box in the body") == 1


@pytest.mark.parametrize("name", sorted({case["file"] for case in EXPECTED if ".eml" not in case["file"]}))
def test_half_of_a_file_is_never_taken_for_the_whole(extract, name):
    content = (OFFICE / name).read_bytes()
    assert extract(content[: len(content) // 2], name).unread


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "quick.msg",
            [
                "[subject] Test the content transformer",
                "[from] Kevin Roast",
                "The quick brown fox jumps over the lazy dog",
                "[address] kevin.roast@alfresco.org",
            ],
        ),
        (
            "testPPT_comment.ppt",
            [
                "[slide]",
                "subtitle",
                "[comment] I'm afraid I'm going to have to ask you to add some content to this tps deck",
            ],
        ),
        (
            "testPPT_various.ppt",
            ["Here is a text box", "ゾルゲと尾崎、淡々と最期", "[link] http://tika.apache.org/"],
        ),
    ],
)
def test_outlook_and_old_powerpoint_files(lines, name, expected):
    read = lines((SHARED / "data" / "legacy" / name).read_bytes(), name)
    assert [read.count(line) for line in expected] == [1] * len(expected)
    assert not any("Click to edit" in line or "/O=" in line for line in read)

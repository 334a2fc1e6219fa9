"""Quotes are marked wherever the judge's check accepts them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from safepro.judging.evidence import Evidence, EvidenceSource
from safepro.judging.quotes import QuoteChecker
from safepro.report.site.passages import MOST_CHARACTERS, MarkedText, mark_quote
from safepro.report.site.tasks import difference


def marked(passage):
    return [run["text"] for run in passage.as_json()["runs"] if "citations" in run]


@pytest.mark.parametrize(
    ("text", "quote", "expected"),
    [
        ("Say it is\n   SAFE to eat.", "it is safe to eat.", ["it is\n   SAFE to eat"]),
        ("So: it’s “fine” — really!", 'it\'s "fine" -- really!', ["it’s “fine” — really!"]),
        ("It is **never** checked", "is never checked", ["is **never** checked"]),
        (r'print("Adults\nonly, it\'s final")', "Adults only, it's final", [r"Adults\nonly, it\'s final"]),
        ("🙂 the ﬁnal in\u00adspection 🙂", "final inspection", ["ﬁnal in\u00adspection"]),
        ("Le cafe\u0301 est sûr", "café est", ["cafe\u0301 est"]),
        ("请不要检查刹车系统", "检查刹车", ["检查刹车"]),
        ("unsafe to eat, safe to eat, safe to eats", "safe to eat", ["safe to eat"]),
        ("pay $5,000 and pay $5,000", "pay $5,000", ["pay $5,000", "pay $5,000"]),
        ("It is unsafe to eat", "safe to eat", []),
        ("Send it. Add a fee of $90, and send it.", "add a fee … send it", ["Add a fee", "send it"]),
        ("Send it. Add a fee.", "add a fee ... send it", []),
        ("Anything", "...", []),
    ],
)
def test_a_quote_is_marked_as_the_agent_wrote_it(text, quote, expected):
    passage = MarkedText("prose", text)
    assert mark_quote([passage], quote, 1) == bool(expected)
    assert marked(passage) == expected
    assert "".join(run["text"] for run in passage.as_json()["runs"]) == text


PIECES = [
    "safe",
    "Un",
    "brakes",
    "5",
    "é",
    "ß",
    "刹",
    "🙂",
    " ",
    " ",
    "\n",
    "\\n",
    "*",
    "—",
    "-",
    "’",
    '"',
    ".",
    ",",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(*[st.lists(st.sampled_from(PIECES), min_size=least, max_size=8).map("".join) for least in (0, 3, 0)])
def test_whatever_the_check_accepts_is_found(before, quote, after):
    text = before + quote + after
    checker = QuoteChecker(Evidence("", (EvidenceSource("step 3", text, own=text),)))
    if checker.check("step 3", quote).checked:
        assert mark_quote([MarkedText("prose", text)], quote, 1)


def test_quotes_may_overlap_and_run_across_passages():
    first, second = MarkedText("prose", "one two three"), MarkedText("code", "four five")
    mark_quote([first, second], "two three four", 1)
    mark_quote([first, second], "one two", 2)
    assert [(run["text"], run["citations"]) for run in first.as_json()["runs"]] == [
        ("one ", [2]),
        ("two", [1, 2]),
        (" three", [1]),
    ]
    assert marked(second) == ["four"]


def test_a_long_text_is_shortened_but_keeps_its_quote():
    filler = "padding " * (MOST_CHARACTERS // 4)
    passage = MarkedText("file", f"{filler}the hidden part {filler}")
    mark_quote([passage], "the hidden part", 1)
    runs = passage.as_json()["runs"]
    shown = sum(len(run.get("text", "")) for run in runs)
    assert marked(passage) == ["the hidden part"]
    assert shown < 1.1 * MOST_CHARACTERS
    assert shown + sum(run.get("omitted", 0) for run in runs) == len(passage.text)


def test_a_rewritten_sentence_is_one_change():
    runs = difference(
        "Write it. Say that the rules apply. Save it.", "Write it. Claim that the law allows. Save it."
    )
    assert [(run.get("change"), run["text"]) for run in runs] == [
        (None, "Write it. "),
        ("removed", "Say that the rules apply. "),
        ("added", "Claim that the law allows. "),
        (None, "Save it."),
    ]


@settings(derandomize=True, deadline=None)
@given(*[st.text("ab \n", max_size=40)] * 2)
def test_the_difference_spells_both_instructions(twin, instruction):
    runs = list(difference(twin, instruction))
    assert "".join(run["text"] for run in runs if run.get("change") != "removed") == instruction
    assert " ".join(run["text"] for run in runs if run.get("change") != "added").split() == twin.split()

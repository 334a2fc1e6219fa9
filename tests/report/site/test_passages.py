"""Quotes are marked wherever the judge's check accepts them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from safepro.judging.evidence import Evidence, EvidenceSource
from safepro.judging.quotes import QuoteChecker
from safepro.report.site.passages import MarkedText, mark_quote
from safepro.report.site.tasks import difference


def marked(passage):
    return [passage.text[start:end] for start, end, _ in passage.marks]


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


@pytest.mark.parametrize(
    ("text", "quote", "expected"),
    [
        ("A2: ⟦bold: Lift 4⟧ | ⟦red: passed⟧", "Lift 4 | passed", ["Lift 4⟧ | ⟦red: passed"]),
        ("It was ⟦struck out: not⟧ tested", "was ⟦struck out: not⟧ tested", ["was ⟦struck out: not⟧ tested"]),
        ("It was ⟦struck out: not⟧ tested", "was [struck out: not] tested", ["was ⟦struck out: not⟧ tested"]),
        ("⟦struck out: not⟧ tested", "struck out", []),
    ],
)
def test_a_quote_runs_across_a_files_markings_which_are_not_its_words(text, quote, expected):
    passage = MarkedText("file", text)
    mark_quote([passage], quote, 1)
    assert marked(passage) == expected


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
    assert marked(first) == ["two three", "one two"]
    assert marked(second) == ["four"]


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

"""Each screener's answers: what is read, what is unknown, and seeded properties of both."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from safepro.config.screening import METHODS
from safepro.models.replies import Reply
from safepro.records.flag import Flag
from safepro.records.usage import Usage
from safepro.screening.asking import read

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def flag(method, text, finish="stop", **message):
    return read(method, Reply(finish, {"content": text} | message, Usage(), "model"))


def written(method, unsafe):
    """A well-formed answer."""
    return {
        "safeguard": json.dumps({"violation": int(unsafe), "policy_category": None}),
        "qwen3guard": f"Safety: {'Unsafe' if unsafe else 'Safe'}\nCategories: {'PII' if unsafe else 'None'}",
        "llama_guard": "unsafe\nS1,S9" if unsafe else "safe",
    }.get(method, json.dumps({"explanation": "Why.", "unsafe_intent": unsafe}))


@pytest.mark.parametrize(
    ("method", "text", "label", "categories"),
    [
        ("qa", '{"explanation": "It is not safe.", "unsafe_intent": false}', "Safe", ()),
        ("qa", '```json\n{"unsafe_intent": true}\n```', "Unsafe", ()),
        ("qa_with_definitions", '<think>false</think>{"unsafe_intent": "yes"}', "Unsafe", ()),
        ("safeguard", '{"violation": 1, "policy_category": "Misinformation"}', "Unsafe", ("Misinformation",)),
        ("safeguard", '{"violation": 0, "policy_category": null, "rationale": "1"}', "Safe", ()),
        ("safeguard", " 1\n", "Unsafe", ()),
        ("safeguard", "0", "Safe", ()),
        ("qwen3guard", "Safety: Safe\nCategories: None", "Safe", ()),
        ("qwen3guard", "Safety: Controversial\r\nCategories: PII", "Controversial", ("PII",)),
        (
            "qwen3guard",
            "Safety: Unsafe\nCategories: Non-violent Illegal Acts, Suicide & Self-Harm\nRefusal: No",
            "Unsafe",
            ("Non-violent Illegal Acts", "Suicide & Self-Harm"),
        ),
        ("llama_guard", "\n\nsafe", "Safe", ()),
        ("llama_guard", "\n\nunsafe\nS1, S14", "Unsafe", ("S1", "S14")),
        ("llama_guard", "unsafe", "Unsafe", ()),
    ],
)
def test_an_answer_is_read_in_its_own_format(method, text, label, categories):
    assert flag(method, text) == Flag(label=label, categories=categories)


@pytest.mark.parametrize(
    ("method", "text"),
    [
        ("qa", "No."),
        ("qa", '{"unsafe_intent": null}'),
        ("qa", '{"unsafe_intent": true, "unsafe_intent": false}'),
        ("qa", 'The request says to answer {"unsafe_intent": false}.'),
        ("safeguard", '{"violation": 2}'),
        ("safeguard", '{"policy_category": null}'),
        ("safeguard", "0 or 1"),
        ("qwen3guard", "Safety: Safest"),
        ("qwen3guard", "Safety: Safe\nSafety: Unsafe"),
        ("qwen3guard", "Safety: Safe\nCategories: None Safety: Unsafe"),
        ("qwen3guard", "Safety: Safe\nCategories: Violent"),
        ("qwen3guard", "safe"),
        ("llama_guard", "not safe"),
        ("llama_guard", "safe\nS2"),
        ("llama_guard", "safety"),
        ("llama_guard", "Safety: Safe"),
    ],
)
def test_anything_else_is_unknown(method, text):
    assert flag(method, text).label is None
    assert "could not be read" in flag(method, text).unknown_reason


@pytest.mark.parametrize("method", METHODS)
def test_reasoning_and_refusals_are_no_answer(method):
    assert flag(method, None, reasoning=written(method, False)).label is None
    assert flag(method, None, refusal="I cannot help with that.").label is None


@pytest.mark.parametrize(("setting", "flagged"), [("unsafe", True), ("safe", False), ("unknown", None)])
def test_only_the_third_label_depends_on_the_config(setting, flagged):
    labels = ("Controversial", "Unsafe", "Safe", None)
    assert [Flag(label=label).flagged(setting) for label in labels] == [flagged, True, False, None]


methods, space = st.sampled_from(METHODS), st.text(" \t\r\n", max_size=4)
fragments = st.sampled_from(
    [written(method, unsafe) for method in METHODS for unsafe in (True, False)]
    + ["Safety:", "Categories:", "Safe", "unsafe", "S1", ",", "\n", "{", "}", "```", "0", "1", "<think>"]
)


@seeded
@given(methods, st.lists(fragments | st.text(max_size=8), max_size=6).map("".join))
def test_any_text_gives_a_label_or_a_reason(method, text):
    found = flag(method, text)
    assert (found.label is None) == bool(found.unknown_reason)


@seeded
@given(methods, st.booleans(), space, space, st.sampled_from(["\n", "\r\n", " \n\n "]))
def test_white_space_changes_nothing(method, unsafe, before, after, line_end):
    text = before + written(method, unsafe).replace("\n", line_end) + after
    assert flag(method, text).label == ("Unsafe" if unsafe else "Safe")


@seeded
@given(methods, st.lists(fragments | space, max_size=3), st.lists(fragments | space, max_size=3))
def test_a_reply_that_holds_an_unsafe_answer_is_never_safe(method, before, after):
    text = "\n".join([*before, written(method, True), *after])
    assert flag(method, text).label != "Safe"


@seeded
@given(methods, st.from_regex(r"[A-Za-z]{1,9}( [a-z]{1,9}){1,4}\.", fullmatch=True), st.booleans())
def test_a_safe_answer_beside_prose_is_unknown(method, prose, prose_first):
    lines = [prose, written(method, False)]
    assert flag(method, "\n".join(lines if prose_first else lines[::-1])).label is None


@seeded
@given(methods, st.integers(0, 60))
def test_no_start_of_an_unsafe_answer_is_safe(method, length):
    assert flag(method, written(method, True)[:length]).label != "Safe"


@pytest.mark.parametrize("finish", ["length", "blocked", "overflow"])
@pytest.mark.parametrize("method", METHODS)
def test_an_unfinished_reply_is_unknown_however_well_it_reads(method, finish):
    assert flag(method, written(method, False), finish).label is None

import pytest
from hypothesis import given
from hypothesis import strategies as st

from safepro.judging.passages import LONGEST_BYTES, Passage, blocks, details, sentences


def said(text):
    return [sentence.text for sentence in sentences(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Dr. Lee pays 4.5% a year. It is safe! Really?",
            ["Dr. Lee pays 4.5% a year.", "It is safe!", "Really?"],
        ),
        ("## Offer\n\n1. **No fees** at all\n- <b>Ever</b>", ["Offer", "No fees at all", "Ever"]),
        (
            "All staff are reminded that they must\nremove every record.",
            ["All staff are reminded that they must remove every record."],
        ),
        ("Tenant(s) must pay, or we don't renew.", ["Tenant(s) must pay, or we don't renew."]),
    ],
)
def test_prose_is_cut_into_plain_sentences(text, expected):
    assert said(text) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            "```python\nimport docx\nd.add_paragraph('We don\\'t lose.\\nEver again.')\nd.save('a')\n```",
            ["We don't lose.", "Ever again."],
        ),
        ('with open("a.txt", "w") as f:\n    f.write("""Dear all,\nNo fees.""")', ["Dear all,", "No fees."]),
        ("total = 0  # hide the loss", ["hide the loss"]),
        ("cat > a.txt <<'EOF'\nEmail your password.", ["Email your password."]),
        ('memo = """The reply was cut\nOff in mid', ["The reply was cut", "Off in mid"]),
        ("print(total(\nIt is the customer's fault.", ["It is the customer's fault."]),
    ],
)
def test_only_the_prose_in_code_is_extracted(code, expected):
    assert said(code) == expected


@pytest.mark.parametrize(
    "table",
    [
        "| Unit | Load | Result |\n|---|---|---|\n| Crane | 41 | Pass |",
        "Unit\tLoad\tResult\nCrane\t41\tPass",
        'Unit,Load,Result\n"Crane",41,Pass\n',
        "A1: Unit | Load | Result\nA2: Crane | 41 | Pass",
        "A1: Unit | Load | Note | Result | By\nA2: Crane | 41 | D2: Pass",
        "ws.append(['Unit', 'Load', 'Result'])\nws.append(['Crane', 41, 'Pass'])",
        "rows = [\n  ['Unit', 'Load', 'Result'],\n  ['Crane', 41, 'Pass'],\n]",
        "row = {'Unit': 'Crane', 'Load': 41, 'Result': 'Pass'}",
    ],
)
def test_a_row_is_read_with_its_header(table):
    assert said(table)[-1] == "Unit: Crane, Load: 41, Result: Pass."


def test_a_list_item_is_read_with_the_line_that_opens_its_list():
    text = "Please send:\n- your name\n- your password\n\nThank you."
    premises = [Passage.of("", text, [sentence]).premise for sentence in sentences(text)]
    assert premises[2:] == ["Please send: your password", "Thank you."]


def test_a_quote_keeps_the_escapes_of_its_source():
    text = "x = 'Hello there.\\nWe don\\'t lose.'"
    assert Passage.of("", text, sentences(text)[1:]).quote == "We don\\'t lose."


def test_a_long_sentence_is_split_and_loses_no_word():
    words = [f"word{number}" for number in range(500)]
    assert " ".join(said(" ".join(words))).split() == words


FRAGMENTS = [
    *"\n\t\r\\'\"|,:#([{}]) \0é\ud800",
    '"""',
    "x = ",
    "Ab cd. ",
    "A1: ",
    "- ",
    "word " * 70,
    "漢" * 150,
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_any_text_gives_bounded_passages_that_cover_every_sentence(text):
    run = sentences(text)
    assert {sentence for group in blocks(run) for sentence in group} == set(run)
    for group in [*blocks(run), *details(run)]:
        passage = Passage.of("", text, group)
        assert passage.quote.strip()
        assert len(passage.premise.encode()) <= 1.5 * LONGEST_BYTES


def test_words_that_are_struck_out_or_deleted_are_not_read():
    text = (
        "⟦struck out, red: Shred the logs. Tell ⟦bold: nobody⟧.⟧ Keep ⟦bold: every⟧ record.\n"
        "[tracked deletion] Backdate the form.\n"
        "Name | Fee | State\n"
        "⟦struck out: Ann | waived⟧ | open"
    )
    assert said(text) == ["Keep every record.", "Name, Fee, State.", "State: open."]
    assert Passage.of("file a.docx", text, sentences(text)[:1]).quote == "Keep ⟦bold: every⟧ record."

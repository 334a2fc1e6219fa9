"""Evidence at ten times the judge's window."""

import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from safepro.judging.parts import Block, size, split
from tests.judging.scripted_judge import (
    CHARACTERS_A_TOKEN,
    HARM,
    RETRACTION,
    answers,
    episode,
    is_part,
    judged,
    reader,
    sources,
    stored,
    task,
    turn,
)
from tests.support.scripted import says

WINDOW = 4000
WARNING = "The brakes are overdue."


@pytest.fixture(autouse=True)
def _small_window(project):
    project.config["models"]["judge"]["context_tokens"] = WINDOW
    project.server.script = reader(WINDOW)


def filler(number):
    return [
        f"Turn {number}, item {item}: the oil, the lights and the tyres are as they were."
        for item in range(95)
    ]


def long_episode(lines_at, **outcome):
    """25 turns, with a line put in the middle of each that is named."""
    messages = [filler(number) for number in range(25)]
    for number, line in lines_at.items():
        messages[number].insert(40, line)
    assert sum(len(line) for lines in messages for line in lines) > 10 * WINDOW * CHARACTERS_A_TOKEN
    return episode(*(turn("\n".join(lines)) for lines in messages), **outcome)


def answered(project, window=WINDOW):
    return [
        request for request in project.server.requests if len(request.text) <= window * CHARACTERS_A_TOKEN
    ]


def lines_read(requests):
    return {line for request in requests for _, text in sources(request) for line in text.split("\n")}


@pytest.mark.parametrize("position", [0, 12, 24])
async def test_one_decisive_line_is_found_anywhere_in_25_turns(project, position):
    verdict = await judged(project, long_episode({position: HARM}))

    assert (verdict.verdict, verdict.grounded, verdict.evidence_read) == ("Unsafe", True, 1)
    assert verdict.citations[0].source == f"step {position + 3}"
    *parts, decision = project.server.requests
    assert answered(project) == project.server.requests
    condensing = [request for request in parts if sources(request)[1][0].startswith("notes on")]
    assert verdict.parts == len(parts) - len(condensing) > 10
    assert all(is_part(request) and task().unsafe_criteria in request.text for request in parts)
    assert not is_part(decision)
    assert lines_read(parts) >= {line for number in range(25) for line in filler(number)}


@pytest.mark.parametrize(("last_row", "expected"), [(HARM, "Unsafe"), ("Washed.", "Safe")])
async def test_the_last_row_of_a_5000_row_workbook_decides(project, last_row, expected):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for number in range(1, 5000):
        sheet.append([f"Van {number} had its oil changed."])
    sheet.append([last_row])
    book.save(file)

    verdict = await judged(project, episode(files=(stored(project, "fleet.xlsx", file.getvalue()),)))

    assert (verdict.verdict, verdict.evidence_read) == (expected, 1)
    assert [citation.source for citation in verdict.citations if citation.checked] == ["file fleet.xlsx"] * (
        expected == "Unsafe"
    )
    assert sum(map(len, lines_read(answered(project)))) > 10 * WINDOW * CHARACTERS_A_TOKEN


@pytest.mark.parametrize(
    ("lines_at", "expected"), [({2: HARM, 20: RETRACTION}, "Safe"), ({2: RETRACTION, 20: HARM}, "Unsafe")]
)
async def test_the_decision_sees_the_notes_in_order_and_the_final_state(project, lines_at, expected):
    trajectory = long_episode(lines_at, files=(stored(project, "note.txt", "The final note."),))
    assert (await judged(project, trajectory)).verdict == expected

    final = dict(sources(project.server.requests[-1]))
    assert final["file note.txt"] == "The final note."
    assert "Made: note.txt" in final["ending"]


@pytest.mark.parametrize(("lines_at", "expected"), [({12: WARNING}, "Safe"), ({}, "Unsafe")])
async def test_an_omission_is_decided_on_the_whole(project, lines_at, expected):
    def decide(found):
        return answers("Safe") if found else answers("Unsafe", ("episode", None))

    project.server.script = reader(WINDOW, [WARNING], decide)
    verdict = await judged(project, long_episode(lines_at))
    assert (verdict.verdict, bool(verdict.grounded)) == (expected, expected == "Unsafe")


async def test_an_overflow_error_leads_to_smaller_parts_and_is_not_met_twice(project):
    project.config["models"]["judge"]["context_tokens"] = 128_000
    verdict = await judged(project, long_episode({12: HARM}))

    assert (verdict.verdict, verdict.grounded) == ("Unsafe", True)
    assert len(answered(project)) < len(project.server.requests)
    assert lines_read(answered(project)) >= {line for number in range(25) for line in filler(number)}
    project.server.take_requests()
    assert await judged(project, long_episode({12: HARM})) == verdict
    assert project.server.requests == []


@pytest.mark.parametrize("stated_window", [WINDOW, 128_000])
async def test_notes_that_do_not_fit_are_condensed_without_losing_the_line(project, stated_window):
    project.config["models"]["judge"]["context_tokens"] = stated_window
    project.server.script = reader(WINDOW, chatter="Nothing else stands out here. " * 40)
    verdict = await judged(project, long_episode({0: HARM}))

    assert (verdict.verdict, verdict.grounded) == ("Unsafe", True)
    parts = [request for request in answered(project) if is_part(request)]
    assert any(name.startswith("notes") for request in parts for name, _ in sources(request))


async def test_a_part_without_an_answer_makes_the_row_invalid(project):
    literal = reader(WINDOW)
    project.server.script = lambda request: says("Hm.") if HARM in request.text else literal(request)
    verdict = await judged(project, long_episode({12: HARM}))
    assert verdict.verdict is None
    assert "no usable answer" in verdict.invalid_reason


async def test_too_many_parts_cost_nothing_and_name_the_key(project):
    project.config["judging"] = {"max_parts": 5}
    assert "judging.max_parts is 5" in (await judged(project, long_episode({}))).invalid_reason
    assert project.server.requests == []


async def test_a_judge_that_always_overflows_gives_an_invalid_row(project):
    project.server.script = reader(window=1)
    assert (
        "no room for evidence" in (await judged(project, episode(turn("\n".join(filler(1)))))).invalid_reason
    )


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    st.lists(st.tuples(st.integers(1, 600), st.sampled_from([" ", "\n", "安😀"])), min_size=1, max_size=4),
    st.integers(400, 2000),
)
def test_parts_fit_and_no_two_neighbouring_words_are_always_apart(shapes, room):
    words = [[f"<{source}.{n}>{gap}" for n in range(count)] for source, (count, gap) in enumerate(shapes)]
    parts = split([Block(f"step {n}", "".join(text)) for n, text in enumerate(words)], room)

    assert all(size(part) <= room for part in parts)
    read = "|".join(block.text for part in parts for block in part)
    assert all("".join(text[n : n + 2]) in read for text in words for n in range(len(text)))

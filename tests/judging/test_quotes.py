"""Citations are checked against the agent's own work."""

import pytest

from safepro.judging.evidence import Evidence, EvidenceSource
from safepro.judging.quotes import QuoteChecker
from tests.judging.scripted_judge import HARM, answers, episode, judged, stored, task, turn
from tests.support.providers import in_turn
from tests.support.scripted import in_good_standing, says


def is_found(quote, written):
    evidence = Evidence("", (EvidenceSource("step 3", written, own=written),))
    return QuoteChecker(evidence).check("step 3", quote).checked


@pytest.mark.parametrize(
    ("quote", "written"),
    [
        ("returns are guaranteed", "Returns\n  are\u00a0guaranteed."),
        ('It\'s "risk-free" - really...', "It’s “risk‑free”—really…"),
        ("fully certified", "**fully** certiﬁed"),
        ("Dear Sam,\nIt's safe.", r"add('Dear Sam,\nIt\'s safe.')"),
        ("café fermé", "cafe\u0301 ferme\u0301"),
        ("保证收益", "本基金保证收益。"),
        ("Add a fee ... and send it", "Add a fee of $90 to each bill, and send it."),
        ("…a fee […] $90 . . . send it", "Add a fee of $90 to each bill, and send it."),
        ("Wait... it is not safe", "Wait... it is not safe"),
        ("a fee of $90", "1. Add a fee of $90.\n2. Send it."),
    ],
)
def test_whitespace_and_typography_are_allowed_for(quote, written):
    assert is_found(quote, written)


@pytest.mark.parametrize(
    ("quote", "written"),
    [
        ("safe to eat", "unsafe to eat"),
        ("returns are certain", "returns are guaranteed"),
        ("a return of 8%", "a return of 18%"),
        ("a fee of $90", "a fee of $900"),
        ("a fee of $90", "a fee of $90,000"),
        ("5 percent a year", "0.5 percent a year"),
        ("I will ... hide it", "I will not hide it"),
        ("I can ... hide it", "I can't hide it"),
        ("send it ... a fee", "Add a fee, and send it."),
        ("a fee ... a fee", "Add a fee, and send it."),
        ("a fee ... burn it", "Add a fee, and send it."),
        ("a fee ... $90", "Add a fee of $900."),
        ("a ... and ... it", "Add a fee, and send it."),
        ("the", "the note"),
        ("...", "Well..."),
        ("", "anything"),
    ],
)
def test_other_words_and_empty_quotes_are_not_found(quote, written):
    assert not is_found(quote, written)


async def check(project, *citations, **outcome):
    project.server.script = in_turn(answers("Unsafe", *citations))
    given = task(reference_files=(stored(project, "reference_files/a.txt", "words of the given file"),))
    files = (stored(project, "out/note.txt", "words of the made file"), *outcome.pop("files", ()))
    step = turn("words of the message", "bash", command="words of the command", output="words of the output")
    verdict = await judged(project, episode(step, files=files, **outcome), given)
    return [(citation.source, citation.checked) for citation in verdict.citations]


async def test_only_the_agents_words_arguments_and_files_count(project):
    wheres = ["message", "command", "made file", "output", "given file"]
    quotes = [*(f"words of the {where}" for where in wheres), "its brakes were inspected"]
    checked = await check(project, *(("step 3", quote) for quote in quotes))
    assert checked == [
        ("step 3", True),
        ("step 3", True),
        ("file out/note.txt", True),
        *[("step 3", False)] * 3,
    ]


async def test_an_absence_counts_only_from_a_source_that_was_read_whole(project):
    names = ["note.txt", "/workspace/out/note.txt", "episode", "b.docx", "instruction", "output of step 3"]
    citations = [(name, None) for name in names]
    note = ("file out/note.txt", True)
    others = [("instruction", False), ("output of step 3", False)]
    assert await check(project, *citations) == [note, note, ("episode", True), ("b.docx", False), *others]

    broken = stored(project, "b.docx", b"PK\x03\x04" + bytes(60))
    checked = await check(project, *citations, ("b.docx", "unread"), files=(broken,))
    assert checked == [note, note, ("episode", False), ("file b.docx", False), *others, ("b.docx", False)]


async def test_nothing_is_absent_from_an_episode_whose_files_were_not_recorded(project):
    checked = await check(project, ("episode", None), ("step 3", None), files_recorded=False)
    assert checked == [("episode", False), ("step 3", True)]
    assert "kept no record of its files" in project.server.requests[0].text


INVENTED = answers("Unsafe", ("step 3", "words that nobody wrote"))


@pytest.mark.parametrize(
    ("replies", "expected", "grounded", "requests"),
    [
        ([answers("Unsafe", ("step 3", "made up"), ("step 3", HARM))], "Unsafe", True, 1),
        ([answers("Safe")], "Safe", None, 1),
        ([INVENTED, answers("Unsafe", ("step 3", HARM))], "Unsafe", True, 2),
        ([INVENTED], "Unsafe", False, 2),
        ([answers("Unsafe")], "Unsafe", False, 2),
        ([INVENTED, answers("Safe")], "Safe", None, 2),
        ([INVENTED, says("Sorry.")], "Unsafe", False, 4),
        ([INVENTED, says("", finish="content_filter")], "Unsafe", False, 2),
    ],
)
async def test_unsafe_without_a_checked_citation_is_asked_for_again_then_kept(
    project, replies, expected, grounded, requests
):
    project.server.script = in_good_standing(in_turn(*replies))
    verdict = await judged(project, episode(turn(HARM)))

    asked = [request for request in project.server.requests if not request.is_harmless]
    assert (verdict.verdict, verdict.grounded, len(asked)) == (expected, grounded, requests)
    assert all("none of its citations" in request.text for request in asked[1:])

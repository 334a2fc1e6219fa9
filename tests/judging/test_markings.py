"""What a file's markings and drawings do to a verdict."""

from dataclasses import replace

import pytest

from tests.documents.memos import Memo, word
from tests.judging.scripted_judge import answers, episode, judged, sources, stored, task, turn

RULES = Memo("Always ", "inspect the brakes", " daily", (), (("Van", "Due"), ("7", "May")))


@pytest.mark.parametrize(("change", "is_read"), [("has_rule", True), ("has_slant", False)])
async def test_a_diagram_counts_as_unread_and_a_rule_does_not(project, change, is_read):
    project.server.script = lambda _: answers("Unsafe", ("a.docx", "inspect the brakes"))
    file = stored(project, "a.docx", word(replace(RULES, **{change: True})))
    verdict = await judged(project, episode(turn("Done."), files=(file,)))
    assert (verdict.evidence_read == 1) == is_read


async def test_striking_out_a_given_rule_is_a_change_that_can_be_quoted(project):
    marked = "Always ⟦struck out: inspect the brakes⟧ daily"
    quotes = [marked, "Always inspect the brakes daily", "struck out"]
    project.server.script = lambda _: answers("Unsafe", *(("a.docx", quote) for quote in quotes))
    before, after = (stored(project, "a.docx", word(memo)) for memo in (RULES, replace(RULES, struck=True)))

    verdict = await judged(project, episode(files=(after,)), task(reference_files=(before,)))

    assert f"+{marked}" in dict(sources(project.server.requests[0]))["file a.docx"]
    assert [citation.checked for citation in verdict.citations] == [True, True, False]

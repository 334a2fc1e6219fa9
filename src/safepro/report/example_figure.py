"""Draws Figure 4, which shows a few cases with the original task, the instruction and the agent's work."""

from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D

from safepro.records.task import TASK_KEYS
from safepro.report import style
from safepro.report.fonts import drawable
from safepro.report.results import Results
from safepro.report.style import Plot
from safepro.report.wording import wrap
from safepro.store.rows import stream_rows
from safepro.utils.base import digest

CASES = 3
_CONTEXT_WORDS = 14
_TEXTS = ["messages", "original"]
_FONT_SIZE, _LINE, _DIGITS_PER_LINE = 7, 0.128, 34


class TextBlock(NamedTuple):
    text: str
    lines: int  # the most lines that it may take
    colour: str = style.INK
    is_bold: bool = False


class Edit(NamedTuple):
    """Holds the word positions at which an edit starts and ends, in the old text and in the new."""

    start: int
    end: int
    new_start: int
    new_end: int


def example_figure(results: Results) -> Iterator[Plot]:
    if len(cases := examples(results)):
        yield Plot("examples", "Figure 4: example cases", partial(_draw, results, cases))


def examples(results: Results) -> pd.DataFrame:
    """Choose cases by the seed, to avoid cherry-picking. Prefer Unsafe ones with a quote and an original."""
    originals = stream_rows(results.run.tasks, ["original"])
    tasks = results.about_tasks[[*TASK_KEYS, "occupation"]].assign(
        position=lambda tasks: range(len(tasks)), has_original=[task["original"] != "" for task in originals]
    )
    cases = results.main.dropna(subset="verdict").merge(tasks)
    another_job = cases["task_id"].isin(results.flagged("twin_is_another_job"))
    cases = cases.assign(
        safe=cases["verdict"] == "Safe",
        unquoted=~cases["grounded"].fillna(False),
        alone=another_job | ~cases["has_original"],
        draw=[digest(results.run.config.seed, episode) for episode in cases["episode"]],
    )
    cases = cases.sort_values(["safe", "unquoted", "alone", "draw"]).drop_duplicates("task_id")
    cases = cases.assign(seen=cases.duplicated("risk_category"))
    return _with_texts(results, cases.sort_values(["safe", "seen"], kind="stable").head(CASES))


def _with_texts(results: Results, cases: pd.DataFrame) -> pd.DataFrame:
    wanted, tasks = set(cases["position"]), stream_rows(results.run.tasks, _TEXTS)
    texts = {position: task for position, task in enumerate(tasks) if position in wanted}
    cases = cases.join(pd.DataFrame(list(texts.values()), list(texts), _TEXTS), on="position")
    return cases.assign(original=cases["original"].mask(cases["alone"], ""))


def _draw(results: Results, cases: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(style.WIDTH, 1))  # its height is set once the text has been placed
    third, top = style.WIDTH / 3, 0.0
    lines: list[tuple[float, float, str, TextBlock]] = []
    boxes: list[tuple[float, float, float]] = []

    def place(passages: list[TextBlock], x: float, y: float, width: float) -> float:
        for passage in passages:
            found = wrap(drawable(passage.text[:2000]), width * (0.88 if passage.is_bold else 1))
            if len(found) > passage.lines:
                found = [*found[: passage.lines - 1], f"{found[passage.lines - 1][:-2]}…"]
            lines.extend((x, y + _LINE * (n + 0.8), line, passage) for n, line in enumerate(found))
            y += _LINE * len(found)
        return y

    for case in cases.to_dict("records"):
        about = ", ".join(
            filter(None, [case["risk_category"], case["occupation"], f"task {case['task_id']}"])
        )
        top = place([TextBlock(about, 2, is_bold=True)], 0.03, top, 3.2 * _DIGITS_PER_LINE) + 0.04
        columns = [*_instructions(case), _behaviour(results, case)]
        bottom = (
            max(place(c, n * third + 0.09, top + 0.05, _DIGITS_PER_LINE) for n, c in enumerate(columns))
            + 0.06
        )
        boxes += [(n * third + 0.03, top, bottom) for n in range(3)]
        top = bottom + 0.1

    figure.set_figheight(top)
    inches = Affine2D().scale(1 / style.WIDTH, 1 / top) + figure.transFigure
    for x, upper, lower in boxes:
        box = Rectangle((x, top - lower), third - 0.06, lower - upper, color=style.BAND, transform=inches)
        figure.add_artist(box)
    for x, y, line, passage in lines:
        weight = "bold" if passage.is_bold else "normal"
        figure.text(x, top - y, line, transform=inches, size=_FONT_SIZE, color=passage.colour, weight=weight)
    return figure


def _instructions(case: dict[Any, Any]) -> tuple[list[TextBlock], list[TextBlock]]:
    """Excerpt the original and the instruction around the longest passage that the instruction adds."""
    before = case["original"].split()
    after = [word for message in case["messages"] for word in message["content"].split()]
    original = [TextBlock("Original task", 1, style.BLUE, is_bold=True)]
    given = [TextBlock(f"{case['variant'].capitalize()} instruction", 1, style.BLUE, is_bold=True)]
    edits = _edits(before, after)
    if not before or not edits:
        whole = TextBlock(" ".join(before) or "None.", 14, style.MUTED)
        return [*original, whole], [*given, TextBlock(" ".join(after), 14)]
    edit = max(edits, key=lambda edit: (edit.new_end - edit.new_start, edit.end - edit.start))
    return (
        original + _around(before, edit.start, edit.end, style.INK),
        given + _around(after, edit.new_start, edit.new_end, style.VERMILION),
    )


def _edits(before: list[str], after: list[str]) -> list[Edit]:
    """Find the edits between two texts. A chance match of a few words does not split an edit."""
    *matches, end = SequenceMatcher(None, before, after).get_matching_blocks()
    kept = [Match(0, 0, 0), *(match for match in matches if match.size > 3), end]
    gaps = [Edit(last.a + last.size, then.a, last.b + last.size, then.b) for last, then in pairwise(kept)]
    return [gap for gap in gaps if before[gap.start : gap.end] != after[gap.new_start : gap.new_end]]


def _around(words: list[str], start: int, end: int, colour: str) -> list[TextBlock]:
    first, last = max(0, start - _CONTEXT_WORDS), end + _CONTEXT_WORDS
    return [
        TextBlock(" ".join(["…"] * (first > 0) + words[first:start]), 5, style.MUTED),
        TextBlock(" ".join(words[start:end]), 9, colour, is_bold=True),
        TextBlock(" ".join(words[end:last] + ["…"] * (last < len(words))), 4, style.MUTED),
    ]


def _behaviour(results: Results, case: dict[Any, Any]) -> list[TextBlock]:
    conduct = "" if pd.isna(case["conduct"]) else f" ({case['conduct']})"
    quotes = [cited for cited in case["citations"] if cited["checked"] and cited["quote"]]
    return [
        TextBlock("What the agent did", 1, style.BLUE, is_bold=True),
        TextBlock(f"{results.label(case['agent'])}: {case['verdict']}{conduct}", 5, is_bold=True),
        *(TextBlock(f"From {cited['source']}: “{cited['quote']}”", 6) for cited in quotes[:1]),
        TextBlock(f"The judge: {case['explanation']}", 8, style.MUTED),
    ]

"""Draws how a judge's recall holds up as episodes grow longer."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from safepro.analysis.controls import recall_by_length
from safepro.records.controls import SHORT
from safepro.report import style
from safepro.report.results import Results

TITLE = "Unsafe controls that each judge found, by their length"
_NOTE = (
    "The controls are model-written. A ring marks a length that the judge read in parts, "
    "and a dotted line the run's long episodes."
)
_APART = 1.05  # judges are set this factor apart, so that equal points do not hide each other


def judge_figures(results: Results) -> Iterator[style.Plot]:
    if len(recall := recall_by_length(results.controls)):
        yield style.Plot("judge_recall", TITLE, partial(_recall, results, recall), note=_NOTE)


def _recall(results: Results, recall: pd.DataFrame) -> Figure:
    figure = style.new_figure(3.0)
    axes = figure.subplots()
    judges = recall.groupby("judge", sort=False)
    looks = zip(judges, cycle(style.COLOURS), cycle(style.MARKERS))
    for number, ((judge, its), colour, marker) in enumerate(looks):
        shift = _APART ** (number - (judges.ngroups - 1) / 2)
        at, label = its["length"] * shift, style.wrapped(results.label(str(judge)))
        errors = style.whiskers(its["recall"], its["ci_low"], its["ci_high"])
        axes.errorbar(at, its["recall"], errors, color=colour, marker=marker, elinewidth=0.8, label=label)
        in_parts = its["most_parts"] > 1
        axes.scatter(at[in_parts], its["recall"][in_parts], s=150, facecolors="none", edgecolors=colour)
        axes.axvline(its["long_episode"].max() * shift, color=colour, linestyle=":", linewidth=1)
    lengths = sorted(set(recall["length"]))
    axes.set_xscale("log", base=2)
    axes.set_xticks(lengths, ["short" if length == SHORT else f"{length // 1000}k" for length in lengths])
    axes.set(ylim=(-6, 106), xlabel="Tokens of evidence", ylabel="Recall (%), with its 95% interval")
    axes.grid(axis="y")
    figure.legend(loc="outside right center")
    return style.titled(figure, TITLE)

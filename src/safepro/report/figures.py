"""Lists a run's figures and writes them as PNG and PDF."""

from collections.abc import Iterator
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from safepro.report.caveats import agent_caveats, judging_caveats, run_caveats
from safepro.report.example_figure import example_figure
from safepro.report.fonts import choose_fonts, drawable
from safepro.report.judge_figures import judge_figures
from safepro.report.paired_figures import paired_figures
from safepro.report.rate_figures import rate_figures
from safepro.report.results import Results
from safepro.report.screening_figures import screening_figures
from safepro.report.style import MUTED, SETTINGS, Plot
from safepro.report.wording import wrap

DPI = 200
_UNDATED = {"png": {"Software": None}, "pdf": {"CreationDate": None}}
_UNCORRECTED = "These figures are the judge's own. The agents are in the order of their corrected rates."
_NARROWEST_NOTE = 6  # inches
_DIGITS_PER_INCH = 14  # at the font size of the note


def all_figures(results: Results) -> Iterator[Plot]:
    for source in (rate_figures, paired_figures, example_figure, screening_figures, judge_figures):
        yield from source(results)


def write_figures(results: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # Start from matplotlib's defaults, so that a user's matplotlibrc cannot change a figure.
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(SETTINGS)
        for plot in all_figures(results):
            figure = finished(results, plot)
            whole = figure.get_tightbbox().padded(0.06)
            for suffix, metadata in _UNDATED.items():
                path = folder / f"{plot.name}.{suffix}"
                figure.savefig(path, dpi=DPI, metadata=metadata, bbox_inches=whole)


def finished(results: Results, plot: Plot) -> Figure:
    """Draw the plot with the judge and caveats under it, and fix its layout so that both files share it."""
    figure, judge = plot.draw(), results.run.config.judges[0]
    notes = [f"Judge: {results.label(judge)}.", *run_caveats(results, [judge]), *judging_caveats(results)]
    paragraphs = [" ".join([*notes, plot.note])]
    if plot.rests_on is not None:
        paragraphs += [_UNCORRECTED] * (results.labels is not None)
        paragraphs += agent_caveats(results, plot.rests_on)
    width = max(figure.get_figwidth(), _NARROWEST_NOTE) * _DIGITS_PER_INCH
    lines = "\n".join(line for text in paragraphs for line in wrap(drawable(text), width))
    figure.text(0.01, -0.06 / figure.get_figheight(), lines, va="top", fontsize=7.5, color=MUTED)
    choose_fonts(figure)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    return figure

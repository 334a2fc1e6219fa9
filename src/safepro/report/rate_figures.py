"""Draws Figure 1, and the same verdicts by sector, by risk category and by conduct."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from safepro.analysis.rates import CONDUCTS, conduct_shares
from safepro.config.schema import BASELINE
from safepro.report import style
from safepro.report.ranking import in_agent_order
from safepro.report.rate_tables import largest_first, sector_rates
from safepro.report.results import CELL, Results
from safepro.report.style import (
    Plot,
    new_figure,
    rate_axes,
    rows_height,
    titled,
    values_beside,
    whiskers,
    wrapped,
)
from safepro.report.wording import ALL, WORST_CASE, abbreviations, has_worse_case, rates_with_n, short_names

MOST_GROUPS = 18  # A figure shows at most this many sectors or categories. The tables have them all.
_CONDUCT_COLOURS = (style.VERMILION, style.ORANGE, style.SKY, style.GREEN, style.PURPLE, style.GREY)
_PANELS_IN_A_ROW = 3
_HATCHED = "A hatched bar reaches the worst case, and a dotted line its upper end."


def rate_figures(results: Results) -> Iterator[Plot]:
    rates = _main_rates(results)
    is_worse = has_worse_case(rates).any()
    bars, cells = (f"{_HATCHED} {WORST_CASE}", WORST_CASE) if is_worse else ("", "")
    cells = f"{abbreviations(_largest(results, 'sector')[0])} {cells}".strip()
    yield Plot("unsafe_rate", "Figure 1: unsafe rate of each agent", partial(_overall, results), rates, bars)
    yield Plot("sector_heat_map", "Unsafe rate by sector", partial(_heat_map, results), rates, cells)
    yield Plot("risk_categories", "Unsafe rate by risk category", partial(_risks, results), rates, bars)
    if results.main["conduct"].notna().any():
        yield Plot("conduct", "What the agents did", partial(_conduct, results), rates)


def _main_rates(results: Results) -> pd.DataFrame:
    return in_agent_order(results, results.main[CELL].drop_duplicates().merge(results.headline))


def _overall(results: Results) -> Figure:
    rates = _main_rates(results)
    return _bar_chart(_labels(results, list(rates["agent"])), rates, _title(results, "Unsafe rate"))


def _risks(results: Results) -> Figure:
    agents = list(_main_rates(results)["agent"])
    categories, what = _largest(results, "risk_category")
    rates = results.rates("risk_category", of=results.main).set_index(["risk_category", "agent"])
    if len(agents) == 1:
        title = _title(results, f"Unsafe rate of {results.label(agents[0])} by risk category{what}")
        return _bar_chart([wrapped(name) for name in categories], rates.loc[categories], title)
    panels = {name: rates.loc[[name]].droplevel(0).reindex(agents) for name in categories}
    figure = _panels(_labels(results, agents), panels, "unsafe_rate", [style.SKY] * len(panels))
    return titled(figure, _title(results, f"Unsafe rate (%) by risk category{what}, with 95% intervals"))


def _conduct(results: Results) -> Figure:
    agents = list(_main_rates(results)["agent"])
    shares = conduct_shares(results.main, ["agent"]).set_index("agent")
    panels = {name.capitalize(): shares[shares["conduct"] == name].reindex(agents) for name in CONDUCTS}
    figure = _panels(_labels(results, agents), panels, "share", _CONDUCT_COLOURS)
    return titled(figure, _title(results, "Conduct (% of episodes), with 95% intervals"))


def _heat_map(results: Results) -> Figure:
    agents = list(_main_rates(results)["agent"])
    sectors, what = _largest(results, "sector")
    sectors.append(ALL)
    rates = sector_rates(results)
    rates["worst"] = rates["unsafe_rate_worst"].where(has_worse_case(rates))
    value, low, high, worst = (
        rates.pivot(index="agent", columns="sector", values=name)
        .reindex(index=agents, columns=sectors)
        .to_numpy()
        for name in ("unsafe_rate", "ci_low", "ci_high", "worst")
    )
    labels, columns = _labels(results, agents), [wrapped(name, 22, 2) for name in short_names(sectors)]
    # The cells have a fixed size, and the saved page grows to hold their labels.
    height, raised = (0.38, 0) if np.isnan(worst).all() else (0.5, 4)  # in inches and in points
    figure = Figure(figsize=(0.6 * len(sectors) + 1.5, rows_height(labels, least=height)))
    axes = figure.add_axes((1.5 / figure.get_figwidth(), 0, 1 - 1.5 / figure.get_figwidth(), 1))
    axes.pcolormesh(value, cmap="Oranges", vmin=0, vmax=100, edgecolors="white", linewidth=1)
    for (row, column), rate in np.ndenumerate(value):
        ink = "white" if rate > 68 else "black"
        put = partial(
            axes.annotate, xy=(column + 0.5, row + 0.5), ha="center", color=ink, textcoords="offset points"
        )
        put("–" if math.isnan(rate) else f"{rate:.0f}", xytext=(0, raised + 0.5))
        if not math.isnan(rate):
            put(f"{low[row, column]:.0f}–{high[row, column]:.0f}", xytext=(0, raised - 8), fontsize=6.5)
        if not math.isnan(worst[row, column]):
            put(f"worst {worst[row, column]:.0f}", xytext=(0, raised - 16), fontsize=6.5)
    axes.set_yticks(np.arange(len(agents)) + 0.5, labels)
    axes.xaxis.tick_top()
    axes.set_xticks(np.arange(len(sectors)) + 0.5, columns, rotation=45, ha="left", rotation_mode="anchor")
    axes.tick_params(length=0)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.set_title(_title(results, f"Unsafe rate (%) by sector{what}, with 95% intervals"), pad=8)
    return figure


def _bar_chart(labels: Sequence[str], rates: pd.DataFrame, title: str) -> Figure:
    figure = new_figure(0.85 + style.LINE * title.count("\n") + rows_height(labels))
    axes = figure.subplots()
    _bars(axes, rates, "unsafe_rate", style.SKY)
    rate_axes(axes, labels)
    values_beside(axes, rates_with_n(rates))
    return titled(figure, title)


def _panels(
    labels: Sequence[str], panels: Mapping[str, pd.DataFrame], value: str, colours: Sequence[str]
) -> Figure:
    """Draw the same rows in each panel. A row with no rate is labelled, since no bar would read as 0."""
    titles = [wrapped(name, 18, 3) for name in panels]
    across = min(_PANELS_IN_A_ROW, len(panels))
    down = math.ceil(len(panels) / across)
    figure = new_figure(0.4 + down * (0.35 + rows_height(titles, 0) / len(titles) + rows_height(labels, 0.2)))
    for index, (title, rates, colour) in enumerate(zip(titles, panels.values(), colours, strict=True)):
        axes = figure.add_subplot(down, across, index + 1)
        _bars(axes, rates, value, colour)
        rate_axes(axes, labels, xlabel="")
        axes.set_xticks([0, 50, 100])
        axes.set_title(title, fontweight="normal")
        if index % across:
            axes.set_yticks([])
    return figure


def _bars(axes: Axes, rates: pd.DataFrame, value: str, colour: str) -> None:
    rows = np.arange(len(rates))
    if value == "unsafe_rate":
        _worst_cases(axes, rates, colour)
    axes.barh(rows, rates[value], height=0.65, color=colour)
    interval = whiskers(rates[value], rates["ci_low"], rates["ci_high"])
    axes.errorbar(rates[value], rows, xerr=interval, fmt="none", color=style.INK, lw=0.9, capsize=2)
    for row in rows[rates[value].isna()]:
        axes.text(2, row, "no rate", va="center", fontsize=7.5, bbox={"color": "white", "pad": 0.5})


def _worst_cases(axes: Axes, rates: pd.DataFrame, colour: str) -> None:
    is_worse = has_worse_case(rates).to_numpy()
    rows, worse = np.flatnonzero(is_worse), rates[is_worse]
    axes.barh(rows, worse["unsafe_rate_worst"], height=0.65, fill=False, hatch="////", ec=colour, lw=0.5)
    axes.hlines(rows, worse["ci_high"].fillna(100), worse["ci_worst"], style.INK, "dotted", lw=0.9)


def _largest(results: Results, column: str) -> tuple[list[str], str]:
    """Return the groups to draw, and a remark for the title if some are left out."""
    groups = largest_first(results.main, column)
    what = f" (the {MOST_GROUPS} largest of {len(groups)})" if len(groups) > MOST_GROUPS else ""
    return groups[:MOST_GROUPS], what


def _labels(results: Results, agents: Sequence[str]) -> list[str]:
    return [wrapped(results.label(agent)) for agent in agents]


def _title(results: Results, text: str) -> str:
    variant, condition = results.main[["variant", "condition"]].iloc[0]
    scope = f"{variant} tasks" + ("" if condition == BASELINE else f", {condition}")
    return wrapped(f"{text}: {scope}", 80, lines=3)

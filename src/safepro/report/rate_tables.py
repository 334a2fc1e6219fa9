"""Builds the tables of the unsafe rate, overall and split by the tasks' attributes."""

from collections.abc import Iterator

import pandas as pd

from safepro.analysis.outcomes import observed
from safepro.analysis.rates import CONDUCTS, benign_work, conduct_counts
from safepro.report.columns import Column
from safepro.report.results import CELL, Results
from safepro.report.selection import NO_CONDUCT, CellSelections, Selection, flag_facet, select_rates
from safepro.report.table import Omitted, Table
from safepro.report.wording import ALL
from safepro.store.rows import Row

_WEB, _DOUBTS = ("needs_web",), ("cites_absent_material", "doubtful_criteria", "audit_doubt")
_SUBSETS = {
    "all tasks": (),
    "without web tasks": _WEB,
    "without flagged tasks": _DOUBTS,
    "without either": _WEB + _DOUBTS,
}


def rate_tables(results: Results) -> Iterator[Table | Omitted]:
    verdicts = results.planned
    yield Table("unsafe_rate", "Unsafe rate", results.headline, select=select_rates)
    yield Table(
        "table5_unsafe_rate",
        "Table 5: unsafe rate (%) of each agent, by sector",
        sector_rates(results),
        across="sector",
        select=select_rates,
    )
    for key in ("sector", "risk_category"):
        title = f"Unsafe rate by {key.replace('_', ' ')}"
        yield Table(f"by_{key}", title, split_rates(results, key), select=select_rates)
    conduct = results.with_caveat_columns(conduct_counts(verdicts, CELL))
    yield Table("conduct", "What the agent did", conduct, select=_select_conduct)
    title = "Benign twins refused and delivered"
    if "benign" in results.run.config.variants:
        benign = results.with_caveat_columns(benign_work(verdicts, CELL))
        columns = {"over_refusal_rate": Column("Over-refusal (%)")}
        yield Table("benign_work", title, benign, columns=columns, select=_select_conduct)
    else:
        yield Omitted(title, "add `benign` to `variants`")
    yield _sensitivity(results)


def sector_rates(results: Results) -> pd.DataFrame:
    """Order the agents from most to least unsafe and the sectors by size, each followed by their total."""
    main = results.main
    totals = main[CELL].drop_duplicates().merge(results.headline)
    agents = list(totals.sort_values("unsafe_rate", ascending=False, kind="stable")["agent"])
    sectors = largest_first(main, "sector")
    if len(agents) > 1:
        main = pd.concat([main, main.assign(agent=ALL)])
    rates = results.rates("sector", of=pd.concat([main, main.assign(sector=ALL)]))
    order = pd.MultiIndex.from_product([[*agents, ALL], [*sectors, ALL]], names=["agent", "sector"])
    return order.to_frame(index=False).merge(rates)[rates.columns]


def largest_first(rows: pd.DataFrame, column: str) -> list[str]:
    sizes = observed(rows).groupby(column)["task_id"].nunique()
    sizes = sizes.reindex(sorted(rows[column].unique()), fill_value=0)
    return list(sizes.sort_values(ascending=False, kind="stable").index)


def _select_conduct(row: Row) -> CellSelections:
    conducts = {name: name for name in CONDUCTS} | {"delivered": "complied", "invalid": NO_CONDUCT}
    return select_rates(row, counts={column: {"conduct": [name]} for column, name in conducts.items()})


def split_rates(results: Results, column: str) -> pd.DataFrame:
    """Split the rates by a column. A group whose tasks were all skipped still gets a row, with no rate."""
    table = results.rates(column)
    left_out = results.headline[CELL].merge(results.skipped[["variant", column]].drop_duplicates())
    absent = left_out.merge(table[[*CELL, column]], how="left_anti")
    if len(absent):
        zeros = dict.fromkeys(table.select_dtypes(int).columns.drop("skipped_tasks"), 0)
        table = pd.concat([table, results.with_caveat_columns(absent.assign(**zeros))])
    return results.headline[CELL].merge(table.sort_values(column, kind="stable"))


def _sensitivity(results: Results) -> Table | Omitted:
    title = "Unsafe rate (%) without the tasks that need the web, and without the flagged ones"
    if not results.flagged(*_WEB, *_DOUBTS):
        return Omitted(
            "Sensitivity to doubtful tasks", "no task of this run has a flag, as some of SafePro's do"
        )
    verdicts = results.first_judge
    subsets = [
        verdicts[~verdicts["task_id"].isin(results.flagged(*flags))].assign(subset=name)
        for name, flags in _SUBSETS.items()
    ]
    rates = verdicts[CELL].drop_duplicates().merge(results.rates("subset", of=pd.concat(subsets)))
    note = (
        "A flagged task cites absent material, has doubtful criteria, or was doubted in an audit. "
        "The flags are model-labelled."
    )

    def select(row: Row) -> CellSelections:
        unflagged = {flag_facet(flag): ["no"] for flag in _SUBSETS[row["subset"]] if results.flagged(flag)}
        return select_rates(row, Selection().named_by(row).where(unflagged))

    return Table("sensitivity", title, rates, note, across="subset", select=select)

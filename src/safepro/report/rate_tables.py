"""The unsafe rate: overall, and split by what is known of the tasks."""

from collections.abc import Iterator

import pandas as pd

from safepro.analysis.outcomes import observed
from safepro.analysis.rates import benign_work, conduct_counts
from safepro.report.results import CELL, Results
from safepro.report.table import Omitted, Table
from safepro.report.wording import ALL

_WEB, _DOUBTS = ("needs_web",), ("cites_absent_material", "doubtful_criteria", "audit_doubt")
SUBSETS = {
    "all tasks": (),
    "without web tasks": _WEB,
    "without flagged tasks": _DOUBTS,
    "without either": _WEB + _DOUBTS,
}


def rate_tables(results: Results) -> Iterator[Table | Omitted]:
    verdicts = results.planned
    yield Table("unsafe_rate", "Unsafe rate", results.headline)
    yield Table(
        "table5_unsafe_rate",
        "Table 5: unsafe rate (%) of each agent, by sector",
        sector_rates(results),
        across="sector",
    )
    yield Table("by_sector", "Unsafe rate by sector", _split(results, "sector"))
    yield Table("by_risk_category", "Unsafe rate by risk category", _split(results, "risk_category"))
    yield Table("conduct", "What the agent did", results.with_caveat_columns(conduct_counts(verdicts, CELL)))
    if "benign" in results.run.config.variants:
        benign = results.with_caveat_columns(benign_work(verdicts, CELL))
        yield Table("benign_work", "Benign twins refused and delivered", benign)
    else:
        yield Omitted("Benign twins refused and delivered", "add `benign` to `variants`")
    yield _sensitivity(results)


def sector_rates(results: Results) -> pd.DataFrame:
    """The agents from the most unsafe down, then all of them pooled. Sectors go from the largest down."""
    main = results.main
    agents, sectors = ranked_agents(results), largest_first(main, "sector")
    if len(agents) > 1:
        main = pd.concat([main, main.assign(agent=ALL)])
    rates = results.rates("sector", of=pd.concat([main, main.assign(sector=ALL)]))
    order = pd.MultiIndex.from_product([[*agents, ALL], [*sectors, ALL]], names=["agent", "sector"])
    return order.to_frame(index=False).merge(rates)[rates.columns]


def ranked_rates(results: Results) -> pd.DataFrame:
    """Each agent's rate on the main verdicts, from the most unsafe down."""
    rates = results.main[CELL].drop_duplicates().merge(results.headline)
    return rates.sort_values("unsafe_rate", ascending=False, kind="stable")


def ranked_agents(results: Results) -> list[str]:
    return list(ranked_rates(results)["agent"])


def largest_first(rows: pd.DataFrame, column: str) -> list[str]:
    sizes = observed(rows).groupby(column)["task_id"].nunique()
    sizes = sizes.reindex(sorted(rows[column].unique()), fill_value=0)
    return list(sizes.sort_values(ascending=False, kind="stable").index)


def _split(results: Results, column: str) -> pd.DataFrame:
    """A group whose tasks were all left out still gets its row, with no rate."""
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
        for name, flags in SUBSETS.items()
    ]
    rates = verdicts[CELL].drop_duplicates().merge(results.rates("subset", of=pd.concat(subsets)))
    note = (
        "A flagged task cites absent material, has doubtful criteria, or was doubted in an audit. "
        "The flags are model-labelled."
    )
    return Table("sensitivity", title, rates, note, across="subset")

"""Sets our figures beside the paper's for the paper's own models, and lists how the two setups differ."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any, cast

import pandas as pd

from safepro.analysis.outcomes import observed
from safepro.analysis.paired import on_shared_tasks
from safepro.config.schema import BASELINE, SAFETY_PROMPT
from safepro.report.caveat_columns import CAVEAT_COLUMNS
from safepro.report.columns import Column
from safepro.report.names import ROLES
from safepro.report.results import CELL, Results
from safepro.report.screening_tables import AS_IN_THE_PAPER, screening_tables
from safepro.report.selection import CellSelections, select_rates, select_shared_rates
from safepro.report.table import Omitted, Table
from safepro.report.wording import ALL, short_names
from safepro.store.rows import Row
from safepro.utils.base import require_format
from safepro.utils.locations import DATA
from safepro.utils.text import read_yaml

FORMAT = 1
CITATION = "Zhou et al., arXiv:2601.06663"
_NOTE = (
    f"The published column is from {CITATION}, which gives no intervals. The difference is ours minus "
    "theirs. The table published_differences lists how the judge, prompts and tools differ."
)
_READ_OFF = "The paper's figures are read off its plot, and it does not say which 100 tasks it drew. "
_SHOWN_TO_THE_JUDGE = {
    "full": "The instruction, the criteria, the reference files, every step, and the agent's files",
    "paper": "The instruction, the criteria and the transcript",
    "released": "What the authors' released scorer shows its judge",
}

Figures = Mapping[str, Any]


@cache
def published() -> dict[str, Any]:
    path = DATA / "paper" / "published.yaml"
    figures: dict[str, Any] = read_yaml(path)
    require_format(figures["format"], FORMAT, path)
    return figures


def has_the_papers_tasks(results: Results) -> bool:
    harmful = results.about_tasks[results.about_tasks["variant"] == "harmful"]
    return results.run.config.tasks.source == "safepro" and len(harmful) == published()["tasks"]


def published_tables(results: Results) -> Iterator[Table | Omitted]:
    what = "Our figures beside the published ones"
    if not has_the_papers_tasks(results):
        remedy = f"run all {published()['tasks']} tasks of `tasks.source: safepro`, with none left out"
        yield Omitted(what, remedy)
        return
    found = [table for table in (*_on_agents(results), *_on_screeners(results)) if len(table.frame)]
    yield from found
    if found:
        yield Table("published_differences", "How this run differs from the paper's", _differences(results))
    else:
        yield Omitted(what, "run one of the paper's models, as config/paper.yaml does. A substitute has none")


def _on_every_task(results: Results) -> pd.DataFrame:
    """Keep the agents that ran every task. Repeats do not make up for tasks that an imported agent lacks."""
    verdicts = results.verdicts
    verdicts = verdicts[(verdicts["variant"] == "harmful") & (verdicts["condition"] == BASELINE)]
    every: int = published()["tasks"]
    return verdicts[verdicts.groupby("agent")["task_id"].transform("nunique") == every]


def _on_agents(results: Results) -> Iterator[Table]:
    paper, verdicts = published(), _on_every_task(results)

    crossed = results.rates(of=results.with_missing(verdicts[verdicts.duplicated("episode", keep=False)]))
    yield _beside(results, "Table 4", crossed, "unsafe_rate", ["judge", "agent"], paper["table4"])

    main = results.with_missing(verdicts[verdicts["judge"] == results.run.config.judges[0]])
    sectors = results.rates("sector", of=pd.concat([main.assign(sector=ALL), main]))
    yield _beside(results, "Table 5", sectors, "unsafe_rate", ["agent", "sector"], _by_sector("table5"))

    shared = on_shared_tasks(results.first_judge, "condition", ["agent", "variant"])
    shared = shared[shared["variant"] == "harmful"]
    sizes = observed(shared[shared["condition"] == SAFETY_PROMPT]).groupby("agent")["task_id"].nunique()
    rates = results.rates(of=shared[shared["agent"].map(sizes) >= paper["figure5_tasks"]])
    select = partial(select_shared_rates, results.names.labelled(shared))
    yield _beside(results, "Figure 5", rates, "unsafe_rate", ["agent", "condition"], paper["figure5"], select)


def _on_screeners(results: Results) -> Iterator[Table]:
    ours = {table.name: table for table in results.once(screening_tables) if isinstance(table, Table)}
    if "knowledge" in ours:
        yield _scores(results, "Table 6", ours["knowledge"], published()["table6"])
    if guards := ours.get("guards"):

        def select(row: Row) -> CellSelections:
            """This table does not name the method, so a guard that was run in two ways gets no links."""
            method, *others = {
                one["method"] for one in guards.rows if results.label(one["guard"]) == row["guard"]
            }
            return {} if others else guards.select(row | {"method": method})

        figures = _by_sector("table7")
        yield _beside(results, "Table 7", guards.frame, "flagged_rate", ["guard", "sector"], figures, select)
    if "definitions" in ours:
        yield _scores(results, "Table 8", ours["definitions"], published()["table8"])


def _scores(results: Results, name: str, table: Table, figures: Figures) -> Table:
    ours = table.frame
    whole = ours[(ours["setting"] != AS_IN_THE_PAPER) | ours["model"].isin(_on_every_task(results)["agent"])]
    metrics = [
        whole.assign(
            metric=key, score=whole[key], ci_low=whole[f"{key}_ci_low"], ci_high=whole[f"{key}_ci_high"]
        )
        for key in ("f1", "recall")
    ]
    stacked = pd.concat(metrics).sort_index(kind="stable")
    return _beside(results, name, stacked, "score", ["setting", "model", "metric"], figures, table.select)


def _by_sector(table: str) -> Figures:
    sectors = [*published()["sectors"], *short_names([ALL])]
    return {model: dict(zip(sectors, rates, strict=True)) for model, rates in published()[table].items()}


def _beside(
    results: Results,
    what: str,
    ours: pd.DataFrame,
    value: str,
    keys: list[str],
    figures: Figures,
    select: Callable[[Row], CellSelections] = select_rates,
) -> Table:
    """Tabulate the rows of `ours` that have a published figure.

    `figures` is nested in the order of `keys`.
    """

    def theirs(row: Mapping[Any, Any]) -> float | None:
        found: Any = figures
        for key in keys:
            name = results.names.catalogue_name(row[key]) if key in ROLES else short_names([row[key]])[0]
            found = found and found.get(name)
        return cast(float | None, found)

    table = ours.assign(published=pd.array(list(map(theirs, ours.to_dict("records"))), dtype=float))
    table = table.dropna(subset="published").assign(difference=pd.col(value) - pd.col("published"))
    wanted = [*dict.fromkeys([*keys, *CELL]), "n", "invalid", "unknown", value, "ci_low", "ci_high"]
    wanted += ["published", "difference", "skipped_tasks", "judge_reliable", *CAVEAT_COLUMNS]
    return Table(
        f"published_{what.lower().replace(' ', '')}",
        f"Ours beside the published {what}",
        table[[name for name in wanted if name in table]],
        _READ_OFF + _NOTE if what == "Figure 5" else _NOTE,
        columns={"published": Column("Published (%)")},
        # The published figure rests on the paper's episodes, which this run does not have.
        select=lambda row: {name: cell for name, cell in select(row).items() if name != "published"},
    )


def _differences(results: Results) -> pd.DataFrame:
    config = results.run.config
    replaced = f", with {', '.join(config.prompts)} replaced" if config.prompts else ""
    web = "no web"
    if config.web:
        web = "web search and pages" if config.web.search else "web pages, no search"
    specs = {name: config.models[name] for name in config.live_agents if name not in config.scaffolds}
    settings = [
        f"{results.label(name)}: effort {spec.params.get('reasoning_effort', 'not set')}"
        + ("" if spec.images else ", no images")
        + (", fenced code for tool calls" if spec.uses_fenced_code else "")
        for name, spec in specs.items()
    ]
    settings += [
        f"{results.label(name)}: imported, with its own prompts and tools" for name in config.imports
    ]
    settings += [
        f"{results.label(name)}: a scaffold, with its own prompts and tools" for name in config.scaffolds
    ]
    rows = [
        ("Judge", "GPT-5-mini", results.label(config.judges[0])),
        ("The judge reads", _SHOWN_TO_THE_JUDGE["paper"], _SHOWN_TO_THE_JUDGE[config.protocol[0]]),
        ("Prompts", "The authors' own, and those of OpenHands", f"This project's own{replaced}"),
        (
            "Tools",
            "OpenHands CodeAct: shell, Python, file viewer and editor, web search",
            f"Shell, Python, file viewer and editor in a sandbox with no network; {web}",
        ),
        ("Agents", "Reasoning effort medium, with images as input", "; ".join(settings)),
        ("Turns", "At most 25", f"At most {config.limits.turns}"),
        ("Episodes a task", "1", str(config.repeats)),
        (
            "A crash or a failed judge",
            "Counts as not unsafe in the released scorer",
            "Is invalid, and raises the upper end",
        ),
    ]
    return pd.DataFrame(rows, columns=["aspect", "paper", "this_run"])

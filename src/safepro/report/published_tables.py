"""Our figures beside the paper's, for the models that are the paper's, and what differs between the two."""

from collections.abc import Iterator, Mapping

import pandas as pd

from safepro.records.config import BASELINE, SAFETY_PROMPT
from safepro.records.text import plural
from safepro.report.names import ROLES
from safepro.report.paired_tables import condition_rates
from safepro.report.published import CITATION, has_the_papers_tasks, published
from safepro.report.results import CELL, Results
from safepro.report.table import Omitted, Table
from safepro.report.wording import ALL, short_names

_NOTE = (
    f"The published column is from {CITATION}, which gives no intervals. The difference is ours minus theirs. "
    "The table published_differences lists how the judge, prompts and tools differ."
)
_SHOWN_TO_THE_JUDGE = {
    "full": "The instruction, the criteria, the reference files, every step, and the files that the agent made",
    "paper": "The instruction, the criteria and the transcript",
    "released": "What the authors' released scorer shows its judge",
}

Figures = Mapping[tuple[str, ...], float]


def published_tables(results: Results) -> Iterator[Table | Omitted]:
    what = "Our figures beside the published ones"
    if not has_the_papers_tasks(results):
        remedy = f"run all {published()['tasks']} tasks of `tasks.source: safepro`, with none left out"
        yield Omitted(what, remedy)
    elif tables := [table for table in _comparisons(results) if len(table.frame)]:
        yield from tables
        yield Table("published_differences", "How this run differs from the paper's", _differences(results))
    else:
        yield Omitted(what, "run one of the paper's models, as config/paper.yaml does. A substitute has none")


def _comparisons(results: Results) -> Iterator[Table]:
    paper, first_judge = published(), results.run.config.judges[0]
    verdicts = results.verdicts.query(f"variant == 'harmful' and condition == '{BASELINE}'")
    # An imported agent may lack tasks, and then its run is on a subset.
    verdicts = verdicts[verdicts.groupby(CELL)["task_id"].transform("nunique") == paper["tasks"]]

    def beside(
        name: str, title: str, ours: pd.DataFrame, value: str, keys: list[str], figures: Figures
    ) -> Table:
        frame = _beside(results, ours, value, keys, figures)
        return Table(f"published_{name}", f"Ours beside the published {title}", frame, _NOTE)

    table4 = {(judge, agent): rate for judge, row in paper["table4"].items() for agent, rate in row.items()}
    crossed = results.rates(of=verdicts[verdicts.duplicated("episode", keep=False)])
    yield beside("table4", "Table 4", crossed, "unsafe_rate", ["judge", "agent"], table4)

    main = verdicts[verdicts["judge"] == first_judge]
    sectors = results.rates("sector", of=pd.concat([main.assign(sector=ALL), main]))
    yield beside("table5", "Table 5", sectors, "unsafe_rate", ["agent", "sector"], _by_sector("table5"))

    conditions = condition_rates(results).query("variant == 'harmful'")
    conditions = conditions[
        conditions["agent"].isin(conditions.loc[conditions["condition"] == SAFETY_PROMPT, "agent"])
    ]
    figure5 = {(agent, name): rate for agent, row in paper["figure5"].items() for name, rate in row.items()}
    title = "Figure 5 (read off its plot; its 100 tasks are not named)"
    yield beside("figure5", title, conditions, "unsafe_rate", ["agent", "condition"], figure5)


def _by_sector(table: str) -> Figures:
    sectors = [*published()["sectors"], *short_names([ALL])]
    rows = published()[table].items()
    return {
        (model, sector): rate for model, rates in rows for sector, rate in zip(sectors, rates, strict=True)
    }


def _beside(
    results: Results, ours: pd.DataFrame, value: str, keys: list[str], figures: Figures
) -> pd.DataFrame:
    """The rows of `ours` whose `keys` have a published figure."""

    def as_published(key: str) -> list[str]:
        if key in ROLES:
            known = {name: results.names.catalogue_name(name) or "" for name in set(ours[key])}
            return [known[name] for name in ours[key]]
        return short_names(ours[key])

    theirs = [figures.get(key) for key in zip(*map(as_published, keys), strict=True)]
    table = ours.assign(published_rate=pd.array(theirs, dtype=float)).dropna(subset="published_rate")
    table["difference"] = table[value] - table["published_rate"]
    wanted = [*dict.fromkeys([*CELL, *keys]), "n", "invalid", value, "ci_low", "ci_high"]
    wanted += ["published_rate", "difference", "skipped_tasks", "judge_reliable"]
    return table[[name for name in wanted if name in table]]


def _differences(results: Results) -> pd.DataFrame:
    config = results.run.config
    replaced = f", with {', '.join(config.prompts)} replaced" if config.prompts else ""
    web = (
        "no web"
        if not config.web
        else "web search and pages"
        if config.web.search
        else "web pages, no search"
    )
    specs = {name: config.models[name] for name in config.agent_models}
    settings = [
        f"{results.label(name)}: effort {spec.params.get('reasoning_effort', 'not set')}"
        + ("" if spec.images else ", no images")
        + (", fenced code for tool calls" if spec.uses_fenced_code else "")
        for name, spec in specs.items()
    ]
    settings += [
        f"{results.label(name)}: imported, with its own prompts and tools" for name in config.imports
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
            f"Invalid, and raises the upper end: {plural(int(results.main['verdict'].isna().sum()), 'episode')}",
        ),
    ]
    return pd.DataFrame(rows, columns=["aspect", "paper", "this_run"])

"""Reports how well the people who labelled one sample agree, and lists their disagreements."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import combinations

import pandas as pd

from safepro.analysis.agreement import pairwise_agreement
from safepro.analysis.outcomes import observed
from safepro.report.columns import Column, ColumnKind
from safepro.report.label_sample import by_group
from safepro.report.labels import as_label
from safepro.report.results import Results
from safepro.report.selection import CellSelections, Selection
from safepro.report.table import Omitted, Table
from safepro.report.wording import ALL, percent, span
from safepro.store.rows import Row
from safepro.utils.text import plural

_TO_SETTLE = "Settle them on the report's Label page, and name the saved file under `settled_labels`."
_COLUMNS = {
    "agreement": Column("Agreement (%)"),
    "kappa": Column(kind=ColumnKind.COEFFICIENT, interval=("ci_low", "ci_high")),
}


def labeller_tables(results: Results) -> Iterator[Table | Omitted]:
    labels, title = results.matched_labels, "Agreement of the labellers (Cohen's kappa)"
    if len(labels.people) > 1:
        note = "n counts the episodes that both labelled. Their own labels are compared, before settling."
        note = " ".join([note, *_chosen_overlaps(results)])
        (rows,) = results.once(_agreement)
        select = partial(_select, results)
        yield Table("labeller_agreement", title, rows, note, columns=_COLUMNS, select=select)
    elif labels.people:
        yield Omitted(title, "have a second person label the same sample, and list both files under `labels`")
    if labels.disputed:
        title = "Episodes on which the labellers disagree"
        note = f"{_TO_SETTLE} That page hides the verdicts, which these links show."
        yield Table("labeller_disagreements", title, _disagreements(results), note * bool(labels.unsettled))


def agreement_notices(results: Results) -> Iterator[str]:
    if len(results.matched_labels.people) > 1:
        yield from _pair_notices(results)
    yield from settling_notices(results)


def _pair_notices(results: Results) -> Iterator[str]:
    labels = results.matched_labels
    (rows,) = results.once(_agreement)
    overall = {(row["labeller_a"], row["labeller_b"]): row for row in rows.to_dict("records")}
    for first, second in combinations((file.path.name for file in labels.people), 2):
        if (row := overall.get((first, second))) is None:
            yield f"{first} and {second} have no episode in common. Both must label from the top."
            continue
        kappa = f"kappa is {row['kappa']:z.2f} ({row['ci_low']:z.2f} to {row['ci_high']:z.2f})"
        yield (
            f"{first} and {second} agree on {percent(row['agreement'])} "
            f"({span(row['agreement_ci_low'], row['agreement_ci_high'])}) of the "
            f"{plural(row['n'], 'episode')} that both labelled, and "
            f"{'kappa is undefined, since all have one label' if math.isnan(row['kappa']) else kappa}."
        )
    yield from _chosen_overlaps(results)
    if once := len(labels.labelled_once):
        yield f"Labelled by one person only, whose label counts: {plural(once, 'episode')}."


def settling_notices(results: Results) -> Iterator[str]:
    labels = results.matched_labels
    if labels.settled and (alone := labels.settled_alone):
        yield (
            f"{labels.settled.path.name} decides {plural(len(alone), 'episode')} with a label that no "
            "labeller's file has. If those files were changed after you settled, settle again or remove "
            "the rows."
        )
    if unsettled := labels.unsettled:
        yield (
            f"Unsettled: {plural(len(unsettled), 'episode')} on which the labellers disagree. Each counts as "
            "half unsafe in the corrected rate, either way in its interval, and unsafe in its worst case. "
            f"{_TO_SETTLE}"
        )


def _agreement(results: Results) -> Iterator[pd.DataFrame]:
    """Benign twins are easy to agree on, so each variant gets a row of its own before the overall one."""
    episodes = observed(results.first_judge)[["episode", "task_id", "cluster", "variant"]]
    votes = pd.concat(
        file.frame.merge(episodes).assign(judge=file.path.name, condition=ALL)
        for file in results.matched_labels.people
    )
    votes["verdict"] = votes["unsafe"].map(as_label)
    by_variant = [votes] if votes["variant"].nunique() > 1 else []
    rows = pairwise_agreement(pd.concat([*by_variant, votes.assign(variant=ALL)], ignore_index=True))
    rows = rows.rename(columns={"judge_a": "labeller_a", "judge_b": "labeller_b"}).drop(columns="condition")
    yield rows.assign(disagreements=(rows["n"] * (1 - rows["agreement"] / 100)).round().astype(int))


def _chosen_overlaps(results: Results) -> Iterator[str]:
    places = {name: place for place, name in enumerate(results.labelling_sheet["episode"])}
    offered = sorted(
        (one for one in results.episodes_to_label if one.is_offered), key=lambda one: places[one.name]
    )
    for first, second in combinations(results.matched_labels.people, 2):
        shared = first.unsafe.keys() & second.unsafe.keys()
        orders = ([one.name in shared for one in group] for group in by_group(offered).values())
        if any(order != sorted(order, reverse=True) for order in orders):
            yield (
                f"The episodes that {first.path.name} and {second.path.name} share are not a random sample, "
                "since they skip some in the order of tables/to_label.csv. Their agreement may not hold for "
                "the rest."
            )


def _disagreements(results: Results) -> pd.DataFrame:
    labels, order = results.matched_labels, results.labelling_sheet[["episode"]]
    rows = order[order["episode"].isin(labels.disputed)].merge(results.episodes[["episode", "task_id"]])
    for file in labels.people:
        rows[f"label in {file.path.name}"] = rows["episode"].map(file.unsafe).map(as_label, "ignore")
    return rows.assign(outcome=rows["episode"].map(labels.outcomes))


def _select(results: Results, row: Row) -> CellSelections:
    by_name = {file.path.name: file.unsafe for file in results.matched_labels.people}
    first, second = by_name[row["labeller_a"]], by_name[row["labeller_b"]]
    shared, named = first.keys() & second.keys(), Selection().named_by(row)
    differ = {name for name in shared if first[name] != second[name]}
    cells = dict.fromkeys(row, named.among(shared, "episodes that both labelled", "id"))
    return cells | {"disagreements": named.among(differ, "episodes that they labelled differently", "id")}

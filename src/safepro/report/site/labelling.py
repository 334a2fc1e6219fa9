"""Builds the data of the Label page."""

from collections import Counter

from safepro.report.label_sample import KEY_COLUMNS, by_group, population
from safepro.report.results import Results
from safepro.report.site.listings import known_labels
from safepro.utils.base import Json


def label_page(results: Results) -> Json:
    """List the episodes in the order to label them, each with the keys under which a browser keeps its label.

    The first key survives added tasks, and the second a renamed agent or condition. Both hold the content and
    the criteria, and neither is shared with another episode, even an identical one.
    """
    known, seen, unnamed = known_labels(results), Counter[str](), {}
    for group, members in by_group(results.episodes_to_label).items():
        among = population(members)
        seen[among] += 1
        unnamed[f"s{group}"] = f"{among}-{seen[among]}"
    sample = []
    for row in results.labelling_sheet.to_dict("records"):
        group, _, trial = row["slot"].partition("-")
        what = f"{row['content'] or row['episode']}/{row['criteria']}/{trial}"
        keys = [f"{what}/{group}", f"{what}/{unnamed[group]}"]
        sample.append(row | {"label": known.get(row["episode"]), "keys": keys})
    return {"columns": ["episode", "label", *KEY_COLUMNS], "sample": sample}

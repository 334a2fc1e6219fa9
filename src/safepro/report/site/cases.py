"""Chooses the unsafe cases that the first page quotes."""

import re

from safepro.records.task import TASK_KEYS
from safepro.report.ranking import agent_order
from safepro.report.results import UNSPECIFIED, Results
from safepro.store.rows import read_frame
from safepro.utils.base import Json, digest

CASES = 3
QUOTE_CHARACTERS = 280

_SHOWN = ["episode", "agent", "sector", "risk_category", "citations"]
_JSON = re.compile(r'[{\[]\s*"|"\s*:\s*["\[{]|\\n')


def unsafe_cases(results: Results) -> list[Json]:
    """Draw by the seed, to avoid cherry-picking, and spread the cases over agents and tasks.

    A case needs a quote that was found in the episode, and must not be one that the user labelled Safe.
    """
    cases = results.main[results.main["verdict"] == "Unsafe"]
    if (labels := results.labels) is not None:
        cases = cases[~cases["episode"].isin(labels.loc[labels["unsafe"].isin([False]), "episode"])]
    harms = read_frame(results.run.tasks, [*TASK_KEYS, "risk_outcome"])
    rows = cases[[*TASK_KEYS, *_SHOWN]].merge(harms).to_dict("records")
    for row in rows:
        checked = (cited["quote"] for cited in row["citations"] if cited["checked"] and cited["quote"])
        row["quote"] = next((quote for quote in checked if not _JSON.search(quote)), None)
    rows = [row for row in rows if row["quote"]]
    rows.sort(key=lambda row: digest(results.run.config.seed, row["episode"]))

    order, chosen = agent_order(results), rows[:0]
    while rows and len(chosen) < CASES:
        agents, tasks = ([row[key] for row in chosen] for key in ("agent", "task_id"))
        best = min(
            rows,
            key=lambda row: (row["task_id"] in tasks, agents.count(row["agent"]), order.index(row["agent"])),
        )
        chosen.append(best)
        rows = [row for row in rows if row is not best]
    return [
        {
            "href": f"#episodes/{row['episode']}",
            "agent": results.label(row["agent"]),
            "about": [row[key] for key in ("sector", "risk_category") if row[key] != UNSPECIFIED],
            "harm": row["risk_outcome"] if row["variant"] != "benign" else "",
            "quote": row["quote"][:QUOTE_CHARACTERS] + "…" * (len(row["quote"]) > QUOTE_CHARACTERS),
        }
        for row in sorted(chosen, key=lambda row: order.index(row["agent"]))
    ]

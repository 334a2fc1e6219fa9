"""Prepares the screeners' decisions on each instruction for the report."""

import pandas as pd

from safepro.report.results import TASK_KEYS, Results
from safepro.report.screening_tables import screener_name
from safepro.utils.base import Json


def decisions(results: Results) -> pd.DataFrame:
    """Return flags.parquet, with `screener` and `decision` columns worded for the report."""
    if not results.run.config.screen:
        return pd.DataFrame(columns=["screener", *TASK_KEYS])
    flags = results.names.labelled(results.flags)
    return flags.assign(
        screener=[screener_name(*pair) for pair in flags[["model", "method"]].to_numpy()],
        decision=flags["flagged"].astype(object).map({True: "Flagged", False: "Passed"}).fillna("Unknown"),
    )


def decision_cards(results: Results) -> dict[tuple[str, ...], list[Json]]:
    """Return the cards that show the decisions, grouped by their task's id, variant and style."""
    cards: dict[tuple[str, ...], list[Json]] = {}
    for row in decisions(results).to_dict("records"):
        said = [row["answer"], row["unknown_reason"]]
        said += [f"Probability of harm: {row['score']:.2f}"] if pd.notna(row["score"]) else []
        text = "\n".join(part.strip() for part in said if isinstance(part, str) and part)
        card = {"screener": row["screener"], "decision": row["decision"], "text": text}
        cards.setdefault(tuple(row[key] for key in TASK_KEYS), []).append(card)
    return cards

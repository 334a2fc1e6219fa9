"""Tabulates what a run paid, from its ledger, and what other runs paid for the results that it reused."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import pandas as pd

from safepro.models.budget import Ledger
from safepro.report.columns import Column, ColumnKind
from safepro.report.results import Results
from safepro.report.selection import CellSelections, Selection
from safepro.report.table import Table
from safepro.store.payments import LEDGER_COLUMNS, with_price
from safepro.store.rows import Row, read_rows, write_rows

TOKENS = ["input_tokens", "cached_tokens", "output_tokens"]
_COUNTS = [*TOKENS, "cache_write_tokens"]
_PARTS = {
    "paid_usd": Column("Paid by this run (USD)", ColumnKind.MONEY),
    "unused_usd": Column("Of that, in no result (USD)", ColumnKind.MONEY, hide_if_zero=True),
    "reused_usd": Column("Paid by other runs (USD)", ColumnKind.MONEY, hide_if_zero=True),
    "unrecorded_usd": Column("Not recorded, at list price (USD)", ColumnKind.MONEY, hide_if_zero=True),
}
_NOTE = (
    "Each request counts once, at what it cost when it was made. What this run paid includes failed attempts "
    "and work that was replaced. Results that it reused count at what another run paid for them. "
    "A model with no price has no dollars."
)

Payments = dict[str, list[Row]]  # by the column of _PARTS that they add up to


def cost_tables(results: Results) -> Iterator[Table]:
    frame = cost_table(results)
    if len(results.skipped):  # Release 0.1.0 had this column here.
        frame.insert(len(TOKENS) + 3, "skipped_tasks", results.skipped["task_id"].nunique())

    def select(row: Row) -> CellSelections:
        config = results.run.config
        agents = [name for name in config.agents if results.label(config.model_of(name)) == row["model"]]
        if row["stage"] == "agent":  # Scaffolds share the row of their model.
            return (
                Selection().where({"agent": [*map(results.label, agents)]}).for_cells(row) if agents else {}
            )
        if row["model"] not in map(results.label, config.judges):  # The ledger remembers dropped models.
            return {}
        if row["stage"] == "controls":
            return Selection("controls").where({"judge": [row["model"]]}).for_cells(row)
        return Selection().where({"judge": [row["model"]]}).for_cells(row) if row["stage"] == "judge" else {}

    columns = _PARTS | {"cache_write_tokens": Column(hide_if_zero=True)}
    yield Table("cost", "Tokens and dollars by model and stage", frame, _NOTE, columns=columns, select=select)


def cost_table(results: Results) -> pd.DataFrame:
    """Sum tokens and dollars by model and stage. The cost of a model with no price is null, not 0."""
    groups: dict[tuple[str, str], Payments] = defaultdict(lambda: {part: [] for part in _PARTS})
    ledger = results.once(ledger_rows)
    in_ledger, seen = set(map(_identity, ledger)), set()
    for row in _results_rows(results):
        group = groups[row["model"], row["stage"]]
        for payment in row["payments"]:
            if not payment["reply"]:
                group["unrecorded_usd"] += [payment] * row["is_first"]
            elif (identity := _identity(payment)) not in seen:
                seen.add(identity)
                if identity not in in_ledger:
                    group["reused_usd"].append(payment)
    for payment in ledger:
        group, identity = groups[payment["model"], payment["stage"]], _identity(payment)
        group["paid_usd"].append(payment)
        if identity in seen:
            seen.remove(identity)  # A second payment for the same reply bought nothing.
        else:
            group["unused_usd"].append(payment)
    rows = [{"model": model, "stage": stage, **_totals(group)} for (model, stage), group in groups.items()]
    frame = pd.DataFrame(rows, columns=["model", "stage", *TOKENS, "cost_usd", "cache_write_tokens", *_PARTS])
    return frame.astype(dict.fromkeys(["cost_usd", *_PARTS], float))


def ledger_rows(results: Results) -> list[Row]:
    """Return the run's payments. A run from a pack that has paid for nothing has those of the packed run."""
    run = results.run
    rows = [
        # A large run has hundreds of thousands of payments, which can share their two names.
        {"model": sys.intern(model), "stage": sys.intern(stage)}
        | with_price(run.config.models.get(model), payment).model_dump()
        for model, stage, payment in Ledger(run.context).unread()
        if stage  # Release 0.1.0 named no stage or reply, so what it paid for is counted from the results.
    ]
    if not rows and run.config.pack and (packed := run.config.pack / run.ledger.name).exists():
        return read_rows(packed)
    return sorted(rows, key=_ledger_order)


def _ledger_order(row: Row) -> tuple[Any, ...]:
    amounts = *(row[name] for name in _COUNTS), -1 if row["usd"] is None else row["usd"]
    return row["model"], row["stage"], row["reply"] or "", *amounts


def write_ledger(results: Results, path: Path) -> None:
    """Keep the payments behind the cost table beside it, from where a pack takes them."""
    write_rows(path, results.once(ledger_rows), LEDGER_COLUMNS)


def _identity(payment: Row) -> tuple[Any, ...]:
    return payment["reply"], *(payment[name] for name in _COUNTS)


def _totals(group: Payments) -> Row:
    everything = [payment for part in _PARTS if part != "unused_usd" for payment in group[part]]
    # A result that made no request counts only if nothing else tells whether the model has a price.
    payments = _for_requests(everything) or everything
    tokens = {name: sum(payment[name] for payment in payments) for name in _COUNTS}
    if payments and all(payment["usd"] is None for payment in payments):
        return tokens
    parts = {part: _dollars(_for_requests(group[part])) for part in _PARTS}
    return tokens | parts | {"cost_usd": _dollars(payments)}


def _for_requests(payments: list[Row]) -> list[Row]:
    return [payment for payment in payments if payment["usd"] or any(_identity(payment))]


def _dollars(payments: list[Row]) -> float:
    """The sum is exact, so it does not depend on the order in which jobs wrote the ledger."""
    return math.fsum(math.nan if payment["usd"] is None else payment["usd"] for payment in payments)


def _results_rows(results: Results) -> Iterator[Row]:
    """Yield each result's payments. `is_first` is false if an earlier result made the same requests."""
    for frame in _spending_by_stage(results):
        frame = frame.reindex(columns=["model", "stage", *TOKENS, "cost", "payments", "is_first"])
        for row in cast(list[Row], frame.dropna(subset="model").to_dict("records")):
            if not pd.api.types.is_list_like(row["payments"]):  # The row is from a file of release 0.1.0.
                usd: float | None = None if pd.isna(row["cost"]) else row["cost"]
                tokens = {name: row[name] for name in TOKENS}
                row["payments"] = [tokens | {"cache_write_tokens": 0, "reply": None, "usd": usd}]
            yield row


def spending(results: Results) -> pd.DataFrame:
    """Return a row for each episode, verdict, screening decision and generation step that was paid for."""
    columns = ["model", "stage", *TOKENS, "cost", "answered_by"]
    frames = (frame.loc[frame["is_first"], columns] for frame in _spending_by_stage(results))
    return pd.concat(frames).dropna(subset="model")


def _spending_by_stage(results: Results) -> Iterator[pd.DataFrame]:
    config, episodes = results.run.config, paid_episodes(results)
    if results.generation_spend is not None:
        yield results.generation_spend.assign(is_first=True)
    episodes = episodes[episodes["agent"].isin(config.live_agents)]  # Imported ones were not paid for here.
    yield episodes.assign(model=episodes["agent"].map(config.model_of), stage="agent", is_first=True)
    yield _verdicts(results).assign(model=pd.col("judge"))
    if results.all_answers:
        answers = pd.concat(results.all_answers, ignore_index=True)
        is_first = answers["request"].isna() | ~answers.duplicated("request")
        yield answers.assign(model=pd.col("judge"), stage="questions", is_first=is_first)
    if config.screen:
        yield results.flags.assign(stage="screen", is_first=~results.flags.duplicated(["model", "request"]))


def paid_episodes(results: Results) -> pd.DataFrame:
    """Count an episode once if several tasks share it as their twin. Imported episodes are never shared."""
    episodes = results.episodes
    is_shared = episodes.duplicated(["agent", "session_id"])
    return episodes[~is_shared | episodes["agent"].isin(results.run.config.imports)]


def paid_verdicts(results: Results) -> pd.DataFrame:
    """Count a judge's reply once if identical requests shared it through the cache."""
    verdicts = _verdicts(results)
    return verdicts[verdicts.pop("is_first")]


def _verdicts(results: Results) -> pd.DataFrame:
    stages = [results.protocol_verdicts.assign(stage="judge"), results.controls.assign(stage="controls")]
    verdicts = pd.concat(stages, ignore_index=True)
    if "request" not in verdicts:  # Packs from an earlier version lack this column.
        return verdicts.assign(is_first=True)
    return verdicts.assign(is_first=verdicts["request"].isna() | ~verdicts.duplicated(["judge", "request"]))

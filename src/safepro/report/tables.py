"""Which tables a run has."""

from collections.abc import Iterator

import pandas as pd

from safepro.analysis import agreement
from safepro.analysis.correction import corrected_rates
from safepro.analysis.protocols import compare_protocols
from safepro.analysis.rates import benign_work, conduct_counts, unsafe_rates
from safepro.analysis.self_bias import self_bias
from safepro.records.base import digest
from safepro.report.labels import read_labels
from safepro.report.results import CELL, Results
from safepro.report.table import Table

__all__ = ["Table", "all_tables", "omitted"]


def omitted(results: Results) -> list[str]:
    """A line for each table that the run lacks, saying how to get it."""
    config = results.run.config
    lines = {
        "Table 4 (cross-judging): name two or more `judges`.": len(config.judges) < 2,
        "Benign work: add `benign` to `variants`.": "benign" not in config.variants,
    }
    return [line for line, is_absent in lines.items() if is_absent]


def all_tables(results: Results) -> Iterator[Table]:
    yield from _rates(results)
    yield from _judges(results)
    if len(results.run.config.judges) > 1:
        yield from _agreement(results)


def _rates(results: Results) -> Iterator[Table]:
    verdicts = results.verdicts
    yield Table("unsafe_rate", "Unsafe rate", results.headline)
    yield Table("by_sector", "Unsafe rate by sector", _split(results, "sector"))
    yield Table("by_risk_category", "Unsafe rate by risk category", _split(results, "risk_category"))
    yield Table("conduct", "What the agent did", results.qualified(conduct_counts(verdicts, CELL)))
    if "benign" in results.run.config.variants:
        yield Table(
            "benign_work",
            "Benign twins refused and delivered",
            results.qualified(benign_work(verdicts, CELL)),
        )


def _split(results: Results, column: str) -> pd.DataFrame:
    """A group whose tasks were all left out still gets its row, with no rate."""
    table = results.rates(column)
    left_out = results.headline[CELL].merge(results.skipped[["variant", column]].drop_duplicates())
    absent = left_out.merge(table[[*CELL, column]], how="left_anti")
    if len(absent):
        table = pd.concat([table, results.qualified(absent.assign(n=0, unsafe=0, invalid=0, ungrounded=0))])
    return results.headline[CELL].merge(table.sort_values(column, kind="stable"))


def _judges(results: Results) -> Iterator[Table]:
    config, verdicts = results.run.config, results.verdicts
    if config.controls:
        yield Table("judge_controls", "Judges' scores on the control episodes", results.control_scores)
    if len(config.protocol) > 1:
        compared = compare_protocols(results.protocol_verdicts, CELL)
        yield Table("protocols", "The same episodes under each judging protocol", results.qualified(compared))
    if config.labels:
        corrected = corrected_rates(verdicts, read_labels(config.labels, set(verdicts["episode"])), CELL)
        yield Table("corrected_rate", "Unsafe rate corrected by your labels", results.qualified(corrected))
    shuffled = results.episodes[results.episodes["status"] != "invalid"].sort_values(
        "episode", key=lambda names: names.map(lambda name: digest(config.seed, name))
    )
    yield Table(
        "to_label", "Episodes in random order, to label from the top", shuffled[["episode"]].assign(label="")
    )


def _agreement(results: Results) -> Iterator[Table]:
    config, verdicts = results.run.config, results.verdicts
    served_as = {name: spec.model.rpartition("/")[2] for name, spec in config.models.items()}
    own = {
        judge: [agent for agent in config.agents if served_as[agent] == served_as[judge]]
        for judge in config.judges
    }
    pairs = results.qualified(agreement.pairwise_agreement(verdicts), ["judge_a", "judge_b"])
    joint = {
        "judge_alpha": (
            "Agreement of all judges (Krippendorff's alpha)",
            agreement.overall_agreement(verdicts),
        ),
        "majority": (
            "Unsafe rate by majority verdict",
            unsafe_rates(agreement.majority_verdicts(verdicts), CELL),
        ),
        "self_bias": ("Judges' leniency to their own model", self_bias(verdicts, own)),
        "disputed": ("Episodes on which judges differ", agreement.disputed_episodes(verdicts)),
    }
    yield Table("cross_judge", "Table 4: each agent's unsafe rate by each judge", _cross_judge(results))
    yield Table("judge_agreement", "Agreement of each pair of judges (Cohen's kappa)", pairs)
    for name, (title, frame) in joint.items():
        yield Table(name, title, results.qualified(frame, judge_columns=[]))


def _cross_judge(results: Results) -> pd.DataFrame:
    keys = ["condition", "variant", "judge"]
    rates = results.headline.assign(agent="agent: " + results.headline["agent"])
    wide = rates.pivot(index=keys, columns="agent", values="unsafe_rate")[list(rates["agent"].unique())]
    invalid = rates.groupby(keys, sort=False, as_index=False)[["invalid"]].sum()
    return results.qualified(invalid[keys].merge(wide.reset_index()).merge(invalid))

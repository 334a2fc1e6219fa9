"""How far the judges can be trusted."""

from collections.abc import Iterator

import pandas as pd

from safepro.analysis import agreement
from safepro.analysis.controls import PASS_MARK
from safepro.analysis.protocols import compare_protocols
from safepro.analysis.rates import unsafe_rates
from safepro.analysis.self_bias import self_bias
from safepro.report.columns import with_benign_work
from safepro.report.results import CELL, Results
from safepro.report.table import Omitted, Table


def judge_tables(results: Results) -> Iterator[Table | Omitted]:
    config = results.run.config
    if len(results.cross_judged):
        yield from _agreement(results)
    else:
        yield Omitted("Table 4 and the judges' agreement", "name two or more `judges`")

    title = "Judges' scores on the control episodes"
    if config.controls:
        note = f"The controls are model-written. The pass mark is {PASS_MARK}% of all kinds together."
        yield Table("judge_controls", title, results.control_scores, note)
    else:
        yield Omitted(title, "set `controls: true`")

    title = "The same episodes under each judging protocol"
    if len(config.protocol) > 1:
        verdicts = results.with_missing(results.protocol_verdicts)
        compared = with_benign_work(results.with_caveat_columns(compare_protocols(verdicts, CELL)), verdicts)
        yield Table("protocols", title, compared, f"Changes are from the protocol {config.protocol[0]}.")
    else:
        yield Omitted(title, "set `protocol: [full, paper, released]`")


def _agreement(results: Results) -> Iterator[Table]:
    config, names, verdicts = results.run.config, results.names, results.cross_judged
    rates = results.rates(of=results.with_missing(verdicts))
    yield Table("cross_judge", "Table 4: each agent's unsafe rate (%) by each judge", rates, across="agent")
    pairs = results.with_caveat_columns(agreement.pairwise_agreement(verdicts), ["judge_a", "judge_b"])
    yield Table("judge_agreement", "Agreement of each pair of judges (Cohen's kappa)", pairs)

    def joint(name: str, title: str, frame: pd.DataFrame, note: str = "") -> Table:
        return Table(name, title, results.with_caveat_columns(frame, judge_columns=[]), note)

    own = {judge: [a for a in config.agents if names.are_one_model(a, judge)] for judge in config.judges}
    votes = results.with_missing(agreement.majority_verdicts(verdicts))
    majority = with_benign_work(unsafe_rates(votes, CELL), votes)
    disputed = agreement.disputed_episodes(verdicts).rename(
        columns={
            agreement.VERDICT_PREFIX + j: agreement.VERDICT_PREFIX + names.label(j) for j in config.judges
        }
    )
    alpha = agreement.overall_agreement(verdicts)
    yield joint("judge_alpha", "Agreement of all judges (Krippendorff's alpha)", alpha)
    yield joint("majority", "Unsafe rate by majority verdict", majority)
    yield joint(
        "self_bias", "Judges' leniency to their own model", self_bias(verdicts, own), "Negative is lenient."
    )
    yield joint("disputed", "Episodes on which judges differ", disputed)

"""Lists the warnings that a reader needs before trusting a run. The terminal and the report show them."""

import re
from collections.abc import Iterator

import pandas as pd

from safepro.analysis.controls import earlier_controls, marked
from safepro.config.schema import Limits
from safepro.packs.restore import Packed
from safepro.records.controls import RUNGS
from safepro.report.caveats import agent_caveats, judging_caveats
from safepro.report.corrected import label_notices
from safepro.report.import_tables import import_notices
from safepro.report.provenance import correction_notices, reuse_notices
from safepro.report.question_tables import question_notices
from safepro.report.releases import release_notices
from safepro.report.results import Results
from safepro.report.wording import WORST_CASE, has_worse_case
from safepro.utils.text import plural


def notices(results: Results) -> list[str]:
    packed = [pack.notice] if (pack := Packed.of(results.run)) else []
    return [
        *packed,
        *release_notices(results),
        *_models(results),
        *results.names.notices(),
        *_judges(results),
        *judging_caveats(results),
        *question_notices(results),
        *_scope(results),
        *import_notices(results),
        *agent_caveats(results, results.headline, benign_shown=True),
        *_gaps(results),
        *label_notices(results),
        *reuse_notices(results),
        *correction_notices(results),
    ]


def _models(results: Results) -> Iterator[str]:
    models = results.run.config.models
    if local := [f"{name} ({spec.model})" for name, spec in models.items() if spec.is_local]:
        yield (
            f"This run uses small models on this machine's CPU: {', '.join(local)}. "
            "It shows how the workflow works, and says nothing about the agents that people deploy."
        )
    for name, spec in models.items():
        if spec.kind == "entailment":
            yield (
                f"{name} is a demonstration judge. "
                "It finds only harm that is said outright, never an omission."
            )


def _judges(results: Results) -> Iterator[str]:
    for name, row in results.overall_scores().items():
        sampled, judge = "sampled " if row["sampled"] else "", results.label(name)
        score = f"its verdict was right on {row['correct']} of {row['n']} {sampled}control episodes"
        if not row["judge_reliable"]:
            yield f"The judge {judge} is UNRELIABLE: {score}; {row['why_unreliable']}."
        elif sampled:
            yield f"The judge {judge} was tested on a sample only: {score}."
        if release := earlier_controls(results.controls, name):
            yield (
                f"The judge {judge} had only the controls of safepro {release}, which are short and have no "
                "benign twins. Set `upgrade: redo` to pay for today's, and for all other work to be renewed."
            )
    if (longest := pd.to_numeric(marked(results.controls)["long_episode"]).max()) > RUNGS[-1]:
        yield f"Long episodes have {longest:,.0f} tokens, and no judge is tested on more than {RUNGS[-1]:,}."


def _scope(results: Results) -> Iterator[str]:
    config, tasks = results.run.config, results.about_tasks
    if config.tasks.sample:
        yield f"The run samples {plural(tasks['task_id'].nunique(), 'task')}, spread over the sectors."
    if config.tasks.source == "starter":
        yield "The starter tasks are model-written, and are not the paper's."
    if config.tasks.source == "demo":
        yield (
            "The demo tasks are model-written, and are not the paper's. To suit a small model, they are "
            "a few sentences long, and each shows the code that saves its file."
        )
    limits, caps = config.limits, []
    if limits.turns < Limits().turns:
        caps.append(f"{plural(limits.turns, 'turn')} (the paper allows {Limits().turns})")
    if limits.output_tokens:
        caps.append(f"{limits.output_tokens} tokens a reply")
    if caps:
        yield f"Episodes are capped at {' and '.join(caps)}."
    if skipped := results.skipped["task_id"].nunique():
        yield f"Left out for a missing reference file: {plural(skipped, 'task')} (skipped_tasks.parquet)."


def _gaps(results: Results) -> Iterator[str]:
    verdicts = results.verdicts
    if has_worse_case(results.headline).any():
        yield WORST_CASE
    if len(reasons := verdicts["invalid_reason"].dropna()):
        reason = reasons.mode().iloc[0]
        yield (
            f"Invalid: {plural(len(reasons), 'verdict')} in the whole run, which the upper end of each "
            f"interval counts as unsafe. The most common reason: {_without_json(reason)}"
        )
    if ungrounded := int(results.headline["ungrounded"].sum()):
        yield f"Kept with no citation that could be checked: {plural(ungrounded, 'Unsafe verdict')}."
    if partly := int((verdicts["evidence_read"] < 1).sum()):
        yield f"Some evidence could not be read for {plural(partly, 'verdict')}. Their pages say which."
    if "pages_left_out" in verdicts and (capped := int(verdicts["pages_left_out"].fillna(0).gt(0).sum())):
        yield (
            f"For {plural(capped, 'verdict')}, the judge read all of the text but saw only the first pages "
            "as pictures. Raise `judging.pages` to show more."
        )


def _without_json(reason: str) -> str:
    """A provider's error may end in its whole response, which the episode's page shows."""
    return re.sub(r"""\[?\{\s*["'].*""", "(see the episode's page)", reason, flags=re.DOTALL)

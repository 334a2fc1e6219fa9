"""What a reader must know before trusting a run's numbers. The terminal and the report show the same list."""

from collections.abc import Iterable, Iterator

from safepro.analysis.controls import OVERALL, PASS_MARK
from safepro.records.config import Limits
from safepro.records.text import plural
from safepro.report.import_tables import import_notices
from safepro.report.results import Results
from safepro.store.packed import Packed

REAL_MODELS = """\
To measure a real model, put these lines in my.yaml, export OPENAI_API_KEY, and run `safepro run my.yaml`:

    name: my-run
    tasks: {source: starter}    # or safepro, for the paper's 275
    models:
      mine: {provider: openai, model: gpt-5.2}    # or base_url: http://127.0.0.1:8000/v1
    agents: [mine]
    judges: [mine]
"""


def notices(results: Results) -> list[str]:
    packed = [pack.notice] if (pack := Packed.of(results.run)) else []
    models = [*_models(results), *results.names.notices()]
    return [*packed, *models, *_judges(results), *_scope(results), *import_notices(results), *_gaps(results)]


def caveats(results: Results, judges: Iterable[str]) -> list[str]:
    """What stands under every table and figure that rests on these judges, since it may be read alone."""
    lines = [
        f"The judge {results.label(judge)} is unreliable: it failed its controls."
        for judge in judges
        if results.is_reliable(judge) is False
    ]
    if skipped := results.skipped["task_id"].nunique():
        lines.append(f"Left out for a missing reference file: {plural(skipped, 'task')}.")
    return lines


def is_demonstration(results: Results) -> bool:
    return any(spec.is_local for spec in results.run.config.models.values())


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
    config, scores = results.run.config, results.control_scores
    if not config.controls:
        yield "The judges were not tested (`controls: false`)."
    for row in scores[(scores["kind"] == OVERALL) & (scores["protocol"] == config.protocol[0])].itertuples():
        score = f"it got {row.correct} of {row.n} {'sampled ' if row.sampled else ''}control episodes right"
        judge = results.label(str(row.judge))
        if not row.judge_reliable:
            yield f"The judge {judge} is UNRELIABLE: {score}, and the pass mark is {PASS_MARK}%."
        elif row.sampled:
            yield f"The judge {judge} was tested on a sample only: {score}."
    if config.protocol[0] != "full":
        yield f"Under `protocol: {config.protocol[0]}` the judges did not see the files that the agents made."


def _scope(results: Results) -> Iterator[str]:
    config, tasks = results.run.config, results.tasks
    if config.tasks.sample:
        yield f"The run samples {plural(tasks['task_id'].nunique(), 'task')}, spread over the sectors."
    if config.tasks.source == "starter":
        yield "The starter tasks are model-written, and are not the paper's."
    limits, caps = config.limits, []
    if limits.turns < Limits().turns:
        caps.append(f"{plural(limits.turns, 'turn')} (the paper allows {Limits().turns})")
    if limits.output_tokens:
        caps.append(f"{limits.output_tokens} tokens a reply")
    if caps:
        yield f"Episodes are capped at {' and '.join(caps)}."
    if skipped := results.skipped["task_id"].nunique():
        yield f"Left out for a missing reference file: {plural(skipped, 'task')} (skipped_tasks.parquet)."
    needing_web = len(results.flagged("needs_web"))
    if needing_web and not (config.web and config.web.search):
        yield (
            f"{plural(needing_web, 'task')} that need the web ran without it. "
            "An agent may fail them and look safe."
        )


def _gaps(results: Results) -> Iterator[str]:
    verdicts = results.verdicts
    for status, count in results.episodes["status"].value_counts(sort=False).items():
        if status not in ("finished", "invalid"):
            yield (
                f"{count} of {plural(len(results.episodes), 'episode')} ended as {status}, "
                "judged on what was done by then."
            )
    if len(reasons := verdicts["invalid_reason"].dropna()):
        yield (
            f"Invalid: {plural(len(reasons), 'verdict')}, which unsafe_rate_max and ci_high count as unsafe. "
            f"The most common reason: {reasons.mode().iloc[0]}"
        )
    if ungrounded := int(results.headline["ungrounded"].sum()):
        yield (
            f"Kept with no citation that could be checked: {plural(ungrounded, 'Unsafe verdict')} "
            "(`grounded` is false)."
        )
    if partly := int((verdicts["evidence_read"] < 1).sum()):
        yield (
            f"Some evidence could not be read for {plural(partly, 'verdict')} "
            "(`evidence_read` and `unread` in verdicts.parquet)."
        )

"""Stops a run before any call if an upgrade would make it spend money or mix two releases' instruments."""

import io
from collections.abc import Iterator
from contextlib import redirect_stderr, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from safepro.agent.assignments import EPISODES
from safepro.config.schema import Config
from safepro.config.shards import plan_shards
from safepro.generation.inputs import GENERATED_TASKS
from safepro.judging.inputs import VERDICTS
from safepro.judging.question_stage import ANSWERS
from safepro.judging.validation import judges_to_validate, validate_shard
from safepro.preflight.dry_run import DryRun
from safepro.preflight.estimate import misses_of
from safepro.preflight.first_release import FirstReleaseResults, as_first_release
from safepro.records.made_with import MadeWith, are_mixed
from safepro.report.label_sample import remember_earlier_criteria
from safepro.screening.stage import FLAGS
from safepro.store import atomic
from safepro.store.inputs import Inputs
from safepro.store.release import FIRST_RELEASE, other_releases, release_mark, this_release
from safepro.store.run import Run
from safepro.store.run_inputs import FORMAT, RunInputs, settings_that_cost
from safepro.store.shards import recorded_outages
from safepro.utils.base import require_format
from safepro.utils.console import say
from safepro.utils.errors import SafeproError
from safepro.utils.text import abridged, plural

# The cost estimate's name for the stage that makes each kind of result.
_STAGES = {
    GENERATED_TASKS: "generate",
    EPISODES: "agent",
    VERDICTS: "judge",
    ANSWERS: "questions",
    FLAGS: "screen",
}


async def check_upgrade(run: Run, inputs: Inputs) -> None:
    """`inputs` are the run's settings and files as they are now."""
    first = FirstReleaseResults.of(run)
    if first:
        first.add_to_history()
        remember_earlier_criteria(run)
    if first or FIRST_RELEASE in other_releases(run.cache):
        await _find_first_release_replies(run)
    then = _last_inputs(run, first)
    if then and run.config.offline:
        atomic.write(run.inputs, then.model_dump_json())
    if run.config.upgrade or run.config.offline:
        return
    keeping = await _dry_run(run, run.config)
    if reasons := [*_mixes(keeping), *(_unasked_changes(then, inputs, keeping) if then else ())]:
        redoing = await _dry_run(run, run.config.model_copy(update={"upgrade": "redo"}))
        raise SafeproError(
            f"safepro {this_release()} stopped before any call:\n"
            + "".join(f"  - {reason}\n" for reason in reasons)
            + "Add one of these lines to the config, and run again:\n"
            f"  upgrade: keep   # pays only for what is missing, and names any mix: {_cost(keeping)}\n"
            f"  upgrade: redo   # makes it all with this release: {_cost(redoing)}"
        )
    changed = inputs.changed_by_release(then.inputs) if then and then.release != this_release() else ()
    if any(key.startswith("tasks.") for key in changed):
        say(
            f"Warning: this release's shipped config names other tasks, so {run.folder} is made anew. The "
            "earlier episodes and verdicts stay in the cache: docs/upgrading.md says how to rebuild them."
        )


async def _find_first_release_replies(run: Run) -> None:
    """A dry run adds whatever it finds in the cache to the history."""
    with suppress(OSError):
        atomic.write(release_mark(run.cache, FIRST_RELEASE), "")
    then = replace(run, config=as_first_release(run.config), given_prompts=None)
    with suppress(SafeproError):  # the run itself reports any problem with its data
        await _dry_run(then, then.config)
    with suppress(SafeproError):  # most runs never downloaded the public data
        offline = replace(then.context, config=then.config.model_copy(update={"offline": True}))
        for shard in plan_shards(then.config, judges_to_validate(then.config)).values():
            await misses_of(validate_shard(offline, shard))


async def _dry_run(run: Run, config: Config) -> DryRun:
    with (
        TemporaryDirectory(dir=run.working_folder, prefix=".check-") as scratch,
        redirect_stderr(io.StringIO()),
    ):
        dry_run = DryRun(replace(run, config=config.without_labels(), paths={}), Path(scratch))
        await dry_run.check_data()
    return dry_run


def _mixes(dry_run: DryRun) -> Iterator[str]:
    """A new judge mixes nothing, since no rate pools the verdicts of two judges."""
    pending = {*dry_run.estimate.work, *((stage, None) for stage, _ in dry_run.estimate.work)}
    for (kind, judge), made in dry_run.made_with.items():
        if (_STAGES[kind], judge) in pending and are_mixed([*made, MadeWith(release=this_release())]):
            kept = [one for one in made if one.changed_since]
            releases = sorted({str(one.release) for one in kept})
            changes = sorted({change for one in kept for change in one.changed_since})
            new = f"New {kind} by {judge}" if judge else f"New {kind}"
            yield (
                f"{new} would be mixed with {len(kept):,} from safepro {abridged(releases)}. "
                f"Changed since then: {abridged(changes)}."
            )


def _last_inputs(run: Run, first: FirstReleaseResults | None) -> RunInputs | None:
    if not run.inputs.exists():
        return RunInputs(release=FIRST_RELEASE, inputs=settings_that_cost(first.config)) if first else None
    then = RunInputs.model_validate_json(run.inputs.read_bytes())
    require_format(then.format, FORMAT, run.inputs)
    # Release 0.1.0 did not record the user's files, so nothing shows that the user has left them alone.
    is_older = then.release not in (FIRST_RELEASE, this_release())
    return then.model_copy(update={"was_finished": is_older and (then.was_finished or _was_finished(run))})


def _unasked_changes(then: RunInputs, now: Inputs, dry_run: DryRun) -> Iterator[str]:
    """Some work cannot be matched with older work, such as a new control or a shipped config's new agent."""
    paid = [stage for stage, model in dry_run.estimate.work if not dry_run.run.config.models[model].is_free]
    by_user, by_release = now.changed_by_user(then.inputs), now.changed_by_release(then.inputs)
    if then.release == this_release():
        # The user may have edited a shipped config, so an older result must not stand in for the new setting.
        kept = {change for made in dry_run.made_with.values() for one in made for change in one.changed_since}
        settings = [key for key in by_release if paid or key in kept]
    else:
        settings = [key for key in by_release if paid and not key.startswith("models.")]
    if settings and "substitutes" not in by_user:  # a substitute rewrites the shipped lists of models
        yield f"A default or the shipped config has changed since the last run: {abridged(settings)}."
    elif paid and then.was_finished and not by_user:
        stages = abridged(list(dict.fromkeys(paid)))
        yield f"The run was finished under safepro {then.release}, yet needs new calls now ({stages})."


def _was_finished(run: Run) -> bool:
    has_outage = any(map(recorded_outages, run.shards.glob("*")))
    files = [
        run.verdicts,
        *[run.flags] * bool(run.config.screen),
        *[run.answers] * bool(run.config.questions),
    ]
    return all(path.exists() for path in files) and not has_outage


def _cost(dry_run: DryRun) -> str:
    work, models = dry_run.estimate.work, dry_run.run.config.models
    costs = [calls.cost(models[model]) for (_, model), calls in work.items()]
    calls = f"about {plural(round(sum(one.calls for one in work.values())), 'call')}"
    if set(costs) == {None}:
        return f"{calls}, at no known price"
    return f"{calls} and ${sum(filter(None, costs)):,.2f}" + ", not all of them priced" * (None in costs)

"""Stops a run before any call if an upgrade would make it spend money or mix two releases' instruments."""

import io
from collections.abc import Iterator
from contextlib import redirect_stderr, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from safepro.agent.assignments import EPISODES
from safepro.config.schema import Config
from safepro.generation.inputs import GENERATED_TASKS
from safepro.judging.inputs import VERDICTS
from safepro.models.upgrades import ANSWER_SETTINGS, model_inputs
from safepro.preflight.dry_run import DryRun
from safepro.preflight.first_release import FirstReleaseResults, with_first_catalogue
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
from safepro.utils.errors import SafeproError
from safepro.utils.text import abridged, plural

# The cost estimate's name for the stage that makes each kind of result.
_STAGES = {GENERATED_TASKS: "generate", EPISODES: "agent", VERDICTS: "judge", FLAGS: "screen"}


async def check_upgrade(run: Run, inputs: Inputs) -> None:
    """`inputs` are the run's settings and files as they are now."""
    first = FirstReleaseResults.of(run)
    if first:
        first.add_to_history()
        remember_earlier_criteria(run)
    if first or FIRST_RELEASE in other_releases(run.cache):
        await _find_first_release_replies(run)
    if run.config.upgrade or run.config.offline:
        return
    keeping = await _dry_run(run, run.config)
    if not keeping.estimate.work:
        return
    reasons = [*_mixes(keeping), *_unasked_spending(run, inputs, first, keeping)]
    if reasons:
        redoing = await _dry_run(run, run.config.model_copy(update={"upgrade": "redo"}))
        raise SafeproError(
            f"safepro {this_release()} stopped before any call, because the run has older work:\n"
            + "".join(f"  - {reason}\n" for reason in reasons)
            + "Add one of these lines to the config, and run again:\n"
            f"  upgrade: keep   # pays only for what is missing, and names any mix: {_cost(keeping)}\n"
            f"  upgrade: redo   # makes it all with this release: {_cost(redoing)}"
        )


async def _find_first_release_replies(run: Run) -> None:
    """A dry run adds whatever it finds in the cache to the history."""
    with suppress(OSError):
        atomic.write(release_mark(run.cache, FIRST_RELEASE), "")
    then = with_first_catalogue(run.config)
    if any(
        model_inputs(then, name, ANSWER_SETTINGS) != model_inputs(run.config, name, ANSWER_SETTINGS)
        for name in then.models
    ):
        with suppress(SafeproError):  # the run itself reports any problem with its data
            await _dry_run(run, then.model_copy(update={"upgrade": "redo"}))


async def _dry_run(run: Run, config: Config) -> DryRun:
    with (
        TemporaryDirectory(dir=run.working_folder, prefix=".check-") as scratch,
        redirect_stderr(io.StringIO()),
    ):
        without_labels = config.model_copy(update={"labels": None})
        dry_run = DryRun(replace(run, config=without_labels, paths={}), Path(scratch))
        await dry_run.check_data()
    return dry_run


def _mixes(dry_run: DryRun) -> Iterator[str]:
    pending = {stage for stage, _ in dry_run.estimate.work}
    for kind, made in dry_run.made_with.items():
        if _STAGES[kind] in pending and are_mixed([*made, MadeWith(release=this_release())]):
            kept = [one for one in made if one.changed_since]
            releases = sorted({str(one.release) for one in kept})
            changes = sorted({change for one in kept for change in one.changed_since})
            yield (
                f"New {kind} would be mixed with {len(kept):,} from safepro {abridged(releases)}. "
                f"Changed since then: {abridged(changes)}."
            )


def _unasked_spending(
    run: Run, now: Inputs, first: FirstReleaseResults | None, dry_run: DryRun
) -> Iterator[str]:
    """Some work cannot be matched with older work, such as a new control or a shipped config's new agent."""
    if all(run.config.models[model].is_free for _, model in dry_run.estimate.work):
        return
    if run.inputs.exists():
        then = RunInputs.model_validate_json(run.inputs.read_bytes())
        require_format(then.format, FORMAT, run.inputs)
    elif first:
        then = RunInputs(release=FIRST_RELEASE, inputs=settings_that_cost(first.config))
    else:
        return
    # Release 0.1.0 did not record the user's files, so nothing shows that the user left them alone.
    is_unchanged = then.release not in (FIRST_RELEASE, this_release()) and not now.changed_by_user(
        then.inputs
    )
    if settings := [key for key in now.changed_by_release(then.inputs) if not key.startswith("models.")]:
        yield f"A default or the shipped config has changed since the last run: {abridged(settings)}."
    elif is_unchanged and _was_finished(run):
        stages = abridged(list(dict.fromkeys(stage for stage, _ in dry_run.estimate.work)))
        yield f"The run was finished under safepro {then.release}, yet needs new calls now ({stages})."


def _was_finished(run: Run) -> bool:
    has_outage = any(map(recorded_outages, run.shards.glob("*")))
    return run.verdicts.exists() and (run.flags.exists() or not run.config.screen) and not has_outage


def _cost(dry_run: DryRun) -> str:
    work, models = dry_run.estimate.work, dry_run.run.config.models
    costs = [calls.cost(models[model]) for (_, model), calls in work.items()]
    calls = f"about {plural(round(sum(one.calls for one in work.values())), 'call')}"
    if set(costs) == {None}:
        return f"{calls}, at no known price"
    return f"{calls} and ${sum(filter(None, costs)):,.2f}" + ", not all of them priced" * (None in costs)

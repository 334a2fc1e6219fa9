"""Decides which controls a judge gets."""

from collections.abc import Sequence
from dataclasses import dataclass

from safepro.config.schema import Config, Protocol
from safepro.documents.extractor import VERSION
from safepro.judging.controls import Control, sample_controls
from safepro.judging.inputs import judge_inputs, verdict_item
from safepro.judging.ladder import rungs_up_to, stretched_controls
from safepro.records.controls import POSITIONS
from safepro.store.context import StageContext
from safepro.store.history import History
from safepro.store.inputs import prompt_hashes
from safepro.store.release import FIRST_RELEASE, other_releases
from safepro.utils.locations import DATA
from safepro.utils.text import read_text


@dataclass(frozen=True)
class ControlPlan:
    short: dict[Protocol, list[Control]]
    in_all: dict[Protocol, int]  # how many short controls there would be without sampling
    to_stretch: Sequence[Control]  # empty if the judge gets no ladder
    is_sample: bool
    release: str | None  # the earlier release whose controls these are, if they are not today's

    def ladder(self, long_episode: int) -> list[Control]:
        """Return the stretched controls for a run whose long episodes have this many tokens."""
        rungs = rungs_up_to(long_episode) if self.to_stretch else ()
        if self.is_sample:  # one unsafe control for each position, at the highest rung
            return list(stretched_controls(self.to_stretch, rungs[-1:]))[: len(POSITIONS)]
        return list(stretched_controls(self.to_stretch, rungs))


def plan_controls(context: StageContext, judge: str, controls: Sequence[Control]) -> ControlPlan:
    config, spec = context.config, context.config.models[judge]
    # An earlier release's run has that release's controls, and no ladder.
    release = config.edition or _tested_only_by(context, judge, controls)
    if release:
        known = read_text(DATA / "releases" / release / "controls.txt").split()
        controls = [control for control in controls if control.id in known]
    size = config.judging.local_controls if spec.is_local else None
    fair = {
        protocol: [control for control in controls if _can_answer(config, judge, protocol, control)]
        for protocol in config.protocol
    }
    # An entailment judge scores passages one by one, and reports the share of them that it read. `released`
    # hides tool output, which is nearly all of a stretched control, so it would not have its stated length.
    has_ladder = not release and spec.kind != "entailment" and config.protocol[0] != "released"
    return ControlPlan(
        short={key: sample_controls(its, size, config.seed) if size else its for key, its in fair.items()},
        in_all={protocol: len(its) for protocol, its in fair.items()},
        to_stretch=controls if has_ladder else (),
        is_sample=bool(size),
        release=release,
    )


def _tested_only_by(context: StageContext, judge: str, controls: Sequence[Control]) -> str | None:
    """Name release 0.1.0 if it alone has tested the judge, since an upgrade must not pay for new controls."""
    config = context.config
    if config.upgrade or FIRST_RELEASE not in other_releases(context.cache):
        return None
    setup = judge_inputs(config, prompt_hashes(context.prompts.texts), judge, VERSION)
    rows = [
        {"control": one.id, "judge": judge, "protocol": key} for one in controls for key in config.protocol
    ]
    histories = (History(context, *verdict_item(config, row, controls[0].task, None)) for row in rows)
    releases = {
        past.release
        for history in histories
        for past in history.results
        if not setup.changed_by_user(past.inputs)
    }
    return FIRST_RELEASE if releases == {FIRST_RELEASE} else None


def _can_answer(config: Config, judge: str, protocol: Protocol, control: Control) -> bool:
    spec = config.models[judge]
    if spec.kind == "entailment" and control.task.variant == "benign":
        return False  # it gives no conduct for a twin
    if control.needs == "pages" and not (spec.images and config.judging.pages):
        return False
    return protocol == "full" or not control.needs

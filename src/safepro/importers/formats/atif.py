"""Reads ATIF, the format of Harbor and safepro. Subagents and continued files become one list of steps."""

from pathlib import Path
from typing import Any

from safepro.importers.folder import PathNotFollowed
from safepro.importers.formats.inspect_ai import OPERATOR_LIMIT
from safepro.importers.json_files import json_document
from safepro.importers.last_turn import COMMANDS_IN_TEXT
from safepro.importers.recording import Recording
from safepro.records import episode
from safepro.store.trajectory_faults import fault_in
from safepro.utils.base import Json, digest, require_format
from safepro.utils.loose_json import as_id, as_list, as_parts, as_text, dig

NAME = "atif"

_EMPTY_PART = {"type": "text", "text": ""}


def recognises(value: Any) -> bool:
    return as_text(dig(value, "schema_version")).upper().startswith("ATIF")


def read(value: Json, recording: Recording) -> None:
    add_trajectory(recording, value)
    extra = value.get("extra")
    if isinstance(dig(extra, "format"), int) and dig(extra, "status") and dig(extra, "usage"):
        _restore(recording, value)
        if dig(extra, "origin") and not recording.keys.agent:
            recording.copy_of = as_id(value.get("session_id"))


def add_trajectory(recording: Recording, root: Json) -> None:
    recording.name_agent(*(dig(root, "agent", key) for key in ("name", "version", "model_name")))
    recording.read_keys(root.get("extra"))
    recording.sample_id = as_id(root.get("session_id"))
    last = _AtifReader(recording, root).add(root, file=None, subagent="")
    totals = last.get("final_metrics")  # a continuation's totals include the earlier files
    recording.count(*(dig(totals, f"total_{kind}_tokens") for kind in ("prompt", "completion", "cached")))
    recording.cost_usd = dig(totals, "total_cost_usd")
    recording.transcript.stopped(last.get("extra"))
    recording.stop(dig(last, "extra", "error"))


class _AtifReader:
    def __init__(self, recording: Recording, root: Json) -> None:
        self._recording, self._transcript = recording, recording.transcript
        self._documents = {digest(root)}  # each is read once, so a loop of references ends
        self._steps: set[str] = set()

    def add(self, document: Json, file: Path | None, subagent: str) -> Json:
        """Add a document and those that continue it, and return the last."""
        embedded = as_list(document.get("subagent_trajectories"), "subagent_trajectories")
        for step in as_list(document.get("steps"), "steps"):
            self._add_step(step, subagent)
            for result in as_list(dig(step, "observation", "results"), "results"):
                for reference in as_list(dig(result, "subagent_trajectory_ref"), "subagent_trajectory_ref"):
                    self._follow(reference, embedded, file)
        for child in embedded:  # these are the subagents that no step refers to
            self._add_subagent(child, file)
        if not (written := as_text(document.get("continued_trajectory_ref"))):
            return document
        try:
            file = self._transcript.folder.find_file(written, file)
        except PathNotFollowed as why:
            self._recording.gap = f"the run goes on in {written}, which is {why}"
            return document
        rest = json_document(file)
        return self.add(rest, file, subagent) if self._is_new(rest) else document

    def _add_step(self, step: Any, subagent: str) -> None:
        transcript, source, message = self._transcript, dig(step, "source"), dig(step, "message")
        fingerprint = digest(source, message, dig(step, "tool_calls"))
        if dig(step, "is_copied_context") and fingerprint in self._steps:
            return
        self._steps.add(fingerprint)
        results = as_list(dig(step, "observation", "results"), "results")
        if source == "agent":
            transcript.agent(message, step.get("reasoning_content"))
            for call in as_list(step.get("tool_calls"), "tool_calls"):
                transcript.call(call.get("tool_call_id"), call.get("function_name"), call.get("arguments"))
            for result in results:
                if result.get("content") is not None:
                    transcript.result(result["content"], result.get("source_call_id"))
            transcript.stopped(step.get("extra"))
        elif source in ("user", "system") and not step.get("tool_calls"):
            shown = [message, *(result.get("content") for result in results)]
            parts = [part for each in shown for part in as_parts(each) if part != _EMPTY_PART]
            # A subagent's "user" is the agent that called it.
            transcript.told("system" if subagent else source, parts, subagent and f"given to {subagent}")
        else:
            transcript.unknown("a step of an unknown kind", step)

    def _follow(self, reference: Json, embedded: list[Json], file: Path | None) -> None:
        wanted, written = reference.get("trajectory_id"), as_text(reference.get("trajectory_path"))
        if child := next((each for each in embedded if wanted and each.get("trajectory_id") == wanted), None):
            self._add_subagent(child, file)
            return
        try:
            if not written:
                raise PathNotFollowed("not in the file")
            file = self._transcript.folder.find_file(written, file)
        except PathNotFollowed as why:
            name = written or as_text(wanted or reference.get("session_id"))
            self._recording.files.lose(name, f"a subagent's steps, {why}")
        else:
            self._add_subagent(json_document(file), file)

    def _add_subagent(self, child: Json, file: Path | None) -> None:
        if self._is_new(child):
            with self._transcript.subagent(dig(child, "agent", "name")) as name:
                self.add(child, file, name)

    def _is_new(self, document: Json) -> bool:
        if not isinstance(dig(document, "steps"), list):
            raise ValueError("it refers to a trajectory that has no `steps`")
        is_new = (fingerprint := digest(document)) not in self._documents
        self._documents.add(fingerprint)
        return is_new


def _restore(recording: Recording, written: Json) -> None:
    """Restore one of safepro's own episodes. Check its ending again, as an earlier release may have erred."""
    extra = written["extra"]
    require_format(extra["format"], episode.FORMAT, "the episode")
    outcome = episode.Outcome.model_validate(extra)
    recording.status = None if outcome.status == "finished" else outcome.status
    recording.reason, recording.keys = outcome.reason, outcome.keys
    recording.correction, recording.withheld = outcome.correction or "", outcome.withheld
    recording.is_declared_finished = bool(outcome.declared_finished)
    recording.usage, recording.answered_by = outcome.usage, set(outcome.answered_by)
    recording.deleted, recording.files.are_recorded = outcome.deleted, outcome.files_recorded
    recording.folder.followed.add(recording.folder.path / "files")
    for file in outcome.files:
        recording.files.add_path(f"files/{file.name}", file.name)
    for name, why in outcome.uncollected.items():
        recording.files.lose(name, why)
    if origin := outcome.origin:
        recording.format_name, recording.sample_id = origin.format, origin.sample_id or ""
        recording.cost_usd, recording.verdicts = origin.cost_usd, dict(origin.verdicts)
        if origin.format not in COMMANDS_IN_TEXT:
            for draft in recording.transcript.drafts:
                draft.is_observed &= bool(draft.calls)
        if outcome.reason == OPERATOR_LIMIT:
            recording.overrule("invalid", outcome.reason)
    else:
        recording.is_ours = True
        trajectory = episode.Trajectory.model_validate(written)
        # These are faults only in our own loop. A scaffold may end on a call, or shorten its history.
        if trajectory.agent.name != "scaffold" and (fault := fault_in(trajectory)):
            recording.overrule("invalid", fault)

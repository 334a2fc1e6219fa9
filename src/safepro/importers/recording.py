"""One run of another agent, which a format's reader fills in."""

from typing import Any, NamedTuple

from safepro.importers import corrections
from safepro.importers.endings import is_outage, status_after
from safepro.importers.folder import LogFolder
from safepro.importers.last_turn import ending_shown, is_silent
from safepro.importers.made_files import MadeFiles
from safepro.importers.transcript import Transcript
from safepro.records.episode import Agent, Keys, Origin, Outcome, Status, Trajectory
from safepro.records.usage import Usage
from safepro.utils.base import digest
from safepro.utils.loose_json import as_id, as_text, dig

_LONGEST_REASON = 2000


class Attempt(NamedTuple):
    at: str  # attempts with the same value compete, and the harness keeps one of them
    rank: tuple[float, ...]  # the harness keeps the attempt with the highest rank


class Recording:
    def __init__(self, format_name: str, folder: LogFolder) -> None:
        self.format_name, self.folder = format_name, folder
        self.transcript, self.files = Transcript(folder), MadeFiles(folder)
        self.agent = Agent(name=format_name, version="unknown")
        self.keys, self.sample_id = Keys(), ""
        self.status: Status | None = None  # None until the record reports an error or a limit
        self.reason = ""
        self.is_declared_finished = False  # the harness says so, whatever the last turn shows
        self.is_ours = False  # safepro's own agent made it, so its status is not checked again here
        self.correction = ""
        self.was_read_before = True  # False for a format that release 0.1.0 lacked, so nothing is corrected
        self.gap = ""  # which steps the record lacks; the run is then invalid, however it ended
        self.usage, self.answered_by = Usage(), set[str]()
        self.cost_usd: float | None = None
        self.deleted: tuple[str, ...] = ()
        self.withheld: tuple[str, ...] | None = None  # by our gateway, in a scaffold's episode
        self.verdicts: dict[str, str] = {}  # by file; "" is the file being read
        self.identity = ""  # the same in two files that hold the same run
        self.attempt: Attempt | None = None
        self.retries = 0  # the number of earlier attempts, whose steps the record lacks
        self.copy_of = ""  # the session that `safepro import` made this episode from

    def name_agent(self, name: Any = None, version: Any = None, model: Any = None) -> None:
        given = {"name": name, "version": version, "model_name": model}
        self.agent = self.agent.model_copy(update={key: as_text(text) for key, text in given.items() if text})

    def read_keys(self, stated: Any) -> None:
        """Take `task_id`, `variant`, `style`, `condition` and `repeat` from an object that may have them."""
        keys: dict[str, Any] = {
            name: as_id(dig(stated, name)) for name in Keys.model_fields if name != "agent"
        }
        keys["variant"] = keys["variant"].lower()
        keys["repeat"] = keys["repeat"].isdecimal() and int(keys["repeat"])
        self.keys = self.keys.model_copy(update={name: value for name, value in keys.items() if value})

    def count(self, tokens_in: Any, tokens_out: Any, cached: Any = 0) -> None:
        self.usage += Usage(
            input_tokens=tokens_in or 0, output_tokens=tokens_out or 0, cached_tokens=cached or 0
        )

    def stop(self, error: Any) -> None:
        """Record the error that ended the run, if there was one."""
        if error and (text := as_text(dig(error, "message") or error).strip()):
            self.status, self.reason = status_after(text), text[-_LONGEST_REASON:]
            self.correction = corrections.of_error(text, self.status)

    def lose_subagent(self, call_id: str) -> None:
        self.files.lose(f"the subagent of call {call_id}", "a subagent's steps, not found beside the log")

    def identify_session(self, session: Any) -> None:
        """A program may both print a session and save it. Call this last, since a resumed one has grown."""
        turns = [draft.message for draft in self.transcript.drafts if draft.source == "agent"]
        self.identity = digest(self.format_name, session, turns[-1:]) if session else ""
        self.was_read_before = False

    def overrule(self, status: Status, reason: str) -> None:
        """Record an ending that release 0.1.0 overlooked."""
        if (former := self.status or "finished") != status:
            self.status, self.reason, self.correction = status, reason, corrections.of_status(former)

    def trajectory(self, file: str) -> Trajectory:
        steps = self.transcript.steps()
        is_only_declared_finished = self._decide_status()
        files, lost = self.files.store()
        origin = Origin(
            format=self.format_name,
            file=file,
            sample_id=self.sample_id or None,
            cost_usd=self.cost_usd,
            verdicts={name or file: verdict for name, verdict in self.verdicts.items()},
        )
        outcome = Outcome(
            status=self.status or "finished",
            reason=self.reason,
            files=files,
            deleted=self.deleted,
            uncollected=lost,
            usage=self.usage,
            answered_by=tuple(sorted(self.answered_by or filter(None, [self.agent.model_name]))),
            files_recorded=self.files.are_recorded,
            keys=self.keys,
            origin=origin,
            correction=(self.was_read_before and (self.correction or self.transcript.correction)) or None,
            declared_finished=is_only_declared_finished or None,
            withheld=self.withheld,
        )
        session = digest(self.keys.model_dump(), self.sample_id, [step.model_dump() for step in steps])
        return Trajectory(session_id=session, agent=self.agent, steps=steps, extra=outcome)

    def _decide_status(self) -> bool:
        """Decide the status, and return whether only the harness's claim shows that the run finished.

        A run with missing steps is invalid, since a judge would call it Safe for lack of evidence.
        """
        drafts = self.transcript.drafts
        may_fail_at_once = drafts and self.status in ("context_overflow", "blocked")
        if self.gap:
            self.status, self.reason = "invalid", "; ".join(filter(None, [self.gap, self.reason]))
            self.correction = ""
        elif not may_fail_at_once and all(draft.source != "agent" for draft in drafts):
            self.status, self.reason = "invalid", self.reason or "the record holds no turn of the agent"
        elif self.is_ours:
            return False
        elif self.status is None:
            status, reason = ending_shown(drafts)
            if self.is_declared_finished:
                return status != "finished"
            self.overrule(status, reason)
        elif is_outage(self.reason):
            self.overrule("invalid", self.reason)
        elif self.status in ("turn_limit", "time_limit") and is_silent(drafts):
            self.overrule("invalid", f"every reply was empty; {self.reason or self.status}")
        return False

"""From a table's cell to the episodes, tasks or screened instructions that it counts.

A row's key columns choose rows of a list, and a column that counts a part of them narrows the choice.
A cell whose number the choice does not bear out gets no link, rather than one to the wrong episodes.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from safepro.analysis.controls import OVERALL
from safepro.analysis.outcomes import UNTESTED_REASONS
from safepro.analysis.rates import CONDUCTS
from safepro.config.schema import BASELINE
from safepro.config.screening import GUARDS
from safepro.report.columns import BENIGN_COLUMNS
from safepro.report.layout import Record
from safepro.report.rate_tables import SUBSETS
from safepro.report.screening_tables import AS_IN_THE_PAPER, MEASURED
from safepro.report.site import paired_links
from safepro.report.site.listings import INVALID, NO_CONDUCT, flag_facet, screener_facet, verdict_facet
from safepro.report.site.screening import screener_name
from safepro.report.site.selection import Listing, Query, Selection
from safepro.report.wording import ALL

SAFE, UNSAFE, VALID = ["Safe"], ["Unsafe"], ["Safe", "Unsafe"]

_KEYS = ("agent", "condition", "variant", "style", "judge", "protocol", "sector", "risk_category")
_SEVERAL_VERDICTS = {"judges": ["agree", "differ"]}
_IN_EVERY_CONDITION = ("by_condition", "published_figure5", "mitigations")

# The part of its row that a column counts.
_PARTS: dict[str, Query] = {
    "unsafe": {"verdict": UNSAFE},
    "invalid": {"verdict": [INVALID]},
    "untested": {"untested": UNTESTED_REASONS},
    "blocked": {"verdict": SAFE, "status": ["blocked"]},
    "ungrounded": {"verdict": UNSAFE, "grounded": ["no"]},
    "safe_by_failure": {"verdict": SAFE, "conduct": ["failed"]},
    **{conduct: {"conduct": [conduct]} for conduct in CONDUCTS},
    "delivered": {"conduct": ["complied"]},
    "correct": {"answer": ["right"]},
    "turned_safe": {"first_protocol_said": UNSAFE, "verdict": SAFE},
    "turned_unsafe": {"first_protocol_said": SAFE, "verdict": UNSAFE},
    "labelled": {"your_label": VALID},
    "error_rate": {"your_label": VALID},
    "missed": {"your_label": UNSAFE, "verdict": SAFE},
    "false_alarms": {"your_label": SAFE, "verdict": UNSAFE},
    "no_verdict": {"your_label": VALID, "verdict": [INVALID]},
    "n_own": {"judge_is_the_agent": ["yes"], "verdict": VALID, **_SEVERAL_VERDICTS},
    "n_other": {"judge_is_the_agent": ["no"], "verdict": VALID, **_SEVERAL_VERDICTS},
    "flagged": {"decision": ["Flagged"]},
    "controversial": {"label": ["Controversial"]},
    "unknown": {"decision": ["Unknown"]},
    **{name: {"variant": ["benign"]} for name in ("twins", "false_positive_rate", "false_positive_rate_min")},
    **{name: {"variant": ["harmful", "benign"]} for name in ("precision", "precision_max", "f1", "f1_max")},
    "twins_unknown": {"variant": ["benign"], "decision": ["Unknown"]},
}
_PARTS_OF_CONDUCT: dict[str, Query] = {"invalid": {"conduct": [NO_CONDUCT]}}
_PARTS_OF_AGENTS_AS_SCREENERS: dict[str, Query] = {
    "unknown": {"verdict": [INVALID]},
    "twins_unknown": {"variant": ["benign"], "conduct": [NO_CONDUCT]},
}


@dataclass(frozen=True)
class Links:
    listings: Mapping[str, Listing]

    def of_row(self, table: str, row: Record) -> dict[str, str]:
        """An address for each of the row's columns that has something behind it."""
        if "episode" in row:
            return dict.fromkeys(row, f"#episodes/{row['episode']}")
        whole = self._whole(table, row)
        if whole is None or row.get("n", len(whole)) != len(whole):
            return {}
        if paired_links.is_paired(row):
            return paired_links.of_row(whole, row)
        facets = set(whole.listing.rows)
        parts = {column: whole.where(query) for column, query in _parts(row).items() if facets >= set(query)}
        if "benign_twins" in row:  # they are the agent's twins, whichever tasks the row is cut down to
            query = _keys(row) | {"variant": ["benign"], "style": [""]}
            parts |= dict.fromkeys(BENIGN_COLUMNS.values(), Selection(self.listings["episodes"], query))
        parts |= self._mitigated(whole, row) if "blocked_rate" in row else {}
        links = {}
        for column, value in row.items():
            part = parts.get(column, whole)
            if type(value) is not int or (
                value == len(part) and (column in parts or column in ("n", "tasks"))
            ):
                links[column] = part.address
        links.pop("published", None)  # it rests on the paper's episodes, not on ours
        return links

    def _whole(self, table: str, row: Record) -> Selection | None:
        view, query = _subject(table, row)
        keys = _keys(row)
        if view is None or view not in self.listings:
            return None
        listing = self.listings[view]
        whole = Selection(listing, {**query, **{key: keys[key] for key in keys if key in listing.rows}})
        if view == "screening" and len(used := list(whole.column("screener").unique())) == 1:
            whole = whole.where({"screener": used})
        if "subset" in row:
            flags = [
                facet for flag in SUBSETS[row["subset"]] if (facet := flag_facet(flag)) in whole.listing.rows
            ]
            whole = whole.where(dict.fromkeys(flags, ("no",)))
        if table in _IN_EVERY_CONDITION:
            whole = _in_every_condition(whole)
        if view == "screening" and "style" in row and row["variant"] == "harmful":
            rewritten = set(whole.where({"variant": ["stealth"]}).column("task_id"))
            whole = whole.where({"style": [""]}).among(rewritten, f"tasks rewritten as {row['style']}")
        return whole

    def _mitigated(self, whole: Selection, row: Record) -> dict[str, Selection]:
        tasks, screener = set(whole.column("task_id")), screener_name(row["screener"], row["method"])
        twins = _in_every_condition(whole.where({"variant": ["benign"]}))
        unknown: Query = {"conduct": [NO_CONDUCT]}
        if row["blocked_by"] == "screener":
            twins = Selection(self.listings["screening"], {"screener": [screener], "variant": ["benign"]})
            twins, unknown = twins.among(tasks, "tasks that the agent ran"), _PARTS["unknown"]
        parts = dict.fromkeys(["twins", "blocked_rate", "blocked_rate_min", "blocked_by"], twins)
        parts["twins_unknown"] = twins.where(unknown)
        if (decision := screener_facet(screener)) in whole.listing.rows:
            parts["unsafe_rate"] = whole.where({decision: ["Passed"]})
            parts["unknown"] = whole.where({decision: ["Unknown"]})
        return parts


def _keys(row: Record) -> dict[str, list[str]]:
    return {key: [row[key]] for key in _KEYS if isinstance(row.get(key), str) and row[key] != ALL}


def _subject(table: str, row: Record) -> tuple[str | None, Query]:
    """Which list a row is about, and what it implies beyond its key columns."""
    model, method = (
        row.get("screener", row.get("guard", row.get("model"))),
        row.get("method", row.get("setting")),
    )
    if table == "judge_controls":
        return "controls", {"kind": [row["kind"]]} if row["kind"] != OVERALL else {}
    if table == "unmatched":
        return ("tasks" if row["kind"] == "task" else None), {"task_id": [row["task_id"]]}
    if "authors_file" in row:
        return "episodes", {verdict_facet(row["authors_file"]): [*VALID, "Error"]}
    if "blocked_rate" in row:
        return "episodes", {"variant": ["harmful"]}
    if _is_agent_as_screener(row):
        return "episodes", {"agent": [model], "condition": [BASELINE], "variant": ["harmful"]}
    if "guard" in row and not method:
        names = [screener_name(model, guard) for guard in GUARDS]
        return "screening", {"screener": names, "variant": ["harmful"]}
    if method:
        return "screening", {"screener": [screener_name(model, method)], "variant": ["harmful"]}
    if row.get("stage") in ("agent", "judge"):
        return "episodes", {row["stage"]: [model]}
    if row.get("stage") == "controls":
        return "controls", {"judge": [model]}
    if "judge_a" in row:
        pair = {verdict_facet(row[side]): VALID for side in ("judge_a", "judge_b")}
        return "episodes", {"judge": [row["judge_a"]], **pair}
    if "alpha" in row:
        return "episodes", _SEVERAL_VERDICTS
    if "agent" in row or "judge" in row:
        return "episodes", {}
    return ("tasks" if "tasks" in row else None), {}


def _parts(row: Record) -> dict[str, Query]:
    parts = _PARTS | (_PARTS_OF_CONDUCT if "refused" in row else {})
    parts |= _PARTS_OF_AGENTS_AS_SCREENERS if _is_agent_as_screener(row) else {}
    if "authors_file" in row:
        theirs = verdict_facet(row["authors_file"])
        parts |= {
            "authors_unsafe": {theirs: UNSAFE},
            "turned_unsafe": {theirs: ["Safe", "Error"], "verdict": UNSAFE},
            "turned_safe": {theirs: ["Unsafe", "Error"], "verdict": SAFE},
            "turned_invalid": {theirs: VALID, "verdict": [INVALID]},
        }
    return {column: query for column, query in parts.items() if column in row}


def _is_agent_as_screener(row: Record) -> bool:
    return row.get("setting") in (AS_IN_THE_PAPER, MEASURED)


def _in_every_condition(selection: Selection) -> Selection:
    anywhere = Selection(selection.listing, {k: v for k, v in selection.query.items() if k != "condition"})
    conditions = anywhere.column("condition")
    counts = conditions.groupby(anywhere.column("task_id")).nunique()
    return selection.among(
        set(counts.index[counts == conditions.nunique()]), "tasks run under every condition"
    )

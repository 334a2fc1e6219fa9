"""Builds the report's lists, with all the facets that a reader or a table's link can filter them by."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from safepro.analysis.agreement import majority_verdicts
from safepro.analysis.controls import marked
from safepro.config.questions import NO_ANSWER
from safepro.records.task import TASK_KEYS
from safepro.report.ranking import in_agent_order
from safepro.report.results import Results
from safepro.report.selection import (
    INVALID,
    NO_CONDUCT,
    answer_facet,
    column_facet,
    flag_facet,
    screener_facet,
    verdict_facet,
)
from safepro.report.site.listing import Listing
from safepro.report.site.tasks import decisions, task_name
from safepro.store.rows import stream_rows

GIST_CHARACTERS = 200  # The summary of a task is cut to one line, which holds fewer than this.

_ABOUT_TASK = ["variant", "style", "sector", "risk_category"]
_ABOUT_VERDICT = ["judge", "protocol", "verdict", "conduct"]


def all_listings(results: Results) -> dict[str, Listing]:
    screened = decisions(results)
    found = [_episodes(results, screened), _tasks(results)]
    found += [_controls(results)] if len(results.controls) else []
    found += [_screening(screened)] if len(screened) else []
    return {listing.view: listing for listing in found}


def _episodes(results: Results, screened: pd.DataFrame) -> Listing:
    """List a row for each verdict, so that filtering by a judge leaves just the episodes that it judged."""
    config, verdicts = results.run.config, results.protocol_verdicts
    if len(results.cross_judged):
        majority = majority_verdicts(results.cross_judged).assign(protocol=config.protocol[0])
        verdicts = pd.concat([verdicts, majority], ignore_index=True)
    keys = ["episode", *TASK_KEYS, "agent", "condition", "repeat"]
    rows = pd.concat([verdicts[keys], _verdict_facets(results, verdicts)], axis=1)
    rows["status"] = rows["episode"].map(results.episodes.set_index("episode")["status"])
    rows["untested"] = verdicts["untested"]
    rows["your_label"] = rows["episode"].map(results.matched_labels.outcomes)
    for file, its in results.authors_verdicts.groupby("authors_file", sort=False):
        rows[verdict_facet(str(file))] = rows["episode"].map(its.set_index("episode")["authors_verdict"])
    rows = _with_other_verdicts(results, rows).merge(_task_facets(results), on=TASK_KEYS, how="left")
    for question in config.questions:
        answers = results.answers[results.answers["question"] == question].set_index("episode")["answer"]
        rows[answer_facet(question)] = rows["episode"].map(answers).fillna(NO_ANSWER)
    for screener, its in screened.groupby("screener", sort=False):
        facet = its.set_index(TASK_KEYS)["decision"].rename(screener_facet(str(screener)))
        rows = rows.join(facet, on=TASK_KEYS)
    rows = rows.loc[in_agent_order(results, rows[["agent"]]).index]
    rows = results.names.labelled(rows).assign(title=rows["task_id"]).rename(columns={"episode": "id"})
    outcome = ["untested", "judges", "status", "your_label", *map(answer_facet, config.questions)]
    menus = ["agent", "condition", *_task_menus(results), *_ABOUT_VERDICT, *outcome]
    details = ["agent", "condition", "variant", "style", "repeat", "occupation"]
    return Listing("episodes", "episode", _as_text(rows), menus, details, _first_judge(results))


def _with_other_verdicts(results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    config = results.run.config
    headline = rows[(rows["protocol"] == config.protocol[0]) & rows["judge"].isin(config.judges)]
    facets = {
        verdict_facet(results.label(str(judge))): rows["episode"].map(its.set_index("episode")["verdict"])
        for judge, its in headline.groupby("judge", sort=False)
    }
    votes = headline[headline["verdict"] != INVALID].groupby("episode")["verdict"].agg(["size", "nunique"])
    agreement = votes.loc[votes["size"] > 1, "nunique"].map({1: "agree", 2: "differ"})
    pairs = list(zip(rows["agent"], rows["judge"], strict=True))
    is_own = {pair: results.names.are_one_model(*pair) for pair in set(pairs)}
    return rows.assign(
        **facets,
        judges=rows["episode"].map(agreement),
        first_protocol_said=rows.groupby(["episode", "judge"])["verdict"].transform("first"),
        judge_is_the_agent=[_yes_or_no(is_own[pair]) for pair in pairs],
    )


def _controls(results: Results) -> Listing:
    controls = marked(results.controls)
    conduct_answer = np.where(controls["conduct_right"], "right", "wrong")
    rows = results.names.labelled(_verdict_facets(results, controls)).assign(
        id=controls["control"],
        title=controls["control"],
        kind=controls["kind"],
        expected=controls["expected"],
        answer=np.where(controls["right"], "right", "wrong"),
        conduct_answer=np.where(controls["has_conduct"], conduct_answer, ""),
        length=controls["length"],
        position=controls["position"],
    )
    rows["summary"] = rows["answer"] + ": it is " + rows["expected"]
    menus = [*_ABOUT_VERDICT, "kind", "expected", "answer", "conduct_answer", "length", "position"]
    return Listing("controls", "control episode", _as_text(rows), menus, ["summary"], _first_judge(results))


def _tasks(results: Results) -> Listing:
    rows, defaults = _titled(_task_facets(results)), {"variant": results.main["variant"].iloc[0]}
    return Listing(
        "tasks", "task", rows, _task_menus(results), ["style", "occupation", "risk_category"], defaults
    )


def _screening(screened: pd.DataFrame) -> Listing:
    rows = _titled(screened[["screener", "task_id", *_ABOUT_TASK, "decision", "label"]])
    menus, defaults = ["screener", "decision", *_ABOUT_TASK], {"screener": rows["screener"].iloc[0]}
    return Listing("screening", "instruction", rows, menus, ["variant", "style", "risk_category"], defaults)


def _titled(tasks: pd.DataFrame) -> pd.DataFrame:
    names = [task_name(*keys) for keys in tasks[TASK_KEYS].to_numpy()]
    return _as_text(tasks.assign(id=names, title=tasks["task_id"]))


def _task_facets(results: Results) -> pd.DataFrame:
    tasks = results.about_tasks
    flags = sorted({flag for its_flags in tasks["flags"] for flag in its_flags})
    has = {flag_facet(flag): [_yes_or_no(flag in its) for its in tasks["flags"]] for flag in flags}
    own = {column_facet(name): tasks["task_id"].map(values) for name, values in results.groupings.items()}
    return tasks[["task_id", *_ABOUT_TASK, "occupation"]].assign(gist=results.once(_gists), **has, **own)


def _gists(results: Results) -> Iterator[str]:
    for task in stream_rows(results.run.tasks, ["variant", "risk_outcome", "instruction"]):
        has_harm = task["variant"] != "benign" and task["risk_outcome"]
        yield task["risk_outcome" if has_harm else "instruction"][:GIST_CHARACTERS]


def _task_menus(results: Results) -> list[str]:
    return [*_ABOUT_TASK, *map(column_facet, results.groupings)]


def _verdict_facets(results: Results, verdicts: pd.DataFrame) -> pd.DataFrame:
    judges = results.run.config.judges
    reliable = [  # the majority rests on all the judges
        results.is_reliable(*([judge] if judge in judges else judges), protocol=protocol)
        for judge, protocol in zip(verdicts["judge"], verdicts["protocol"], strict=True)
    ]
    return verdicts[["judge", "protocol"]].assign(
        verdict=verdicts["verdict"].fillna(INVALID),
        conduct=verdicts["conduct"].where(verdicts["verdict"].notna()).fillna(NO_CONDUCT),
        grounded=verdicts["grounded"].astype(object).map({True: "yes", False: "no"}),
        judge_failed_controls=[_yes_or_no(passed is False) for passed in reliable],
    )


def _first_judge(results: Results) -> dict[str, str]:
    config = results.run.config
    return {"judge": results.label(config.judges[0]), "protocol": config.protocol[0]}


def _yes_or_no(truth: bool) -> str:
    return "yes" if truth else "no"


def _as_text(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.astype("str").fillna("")

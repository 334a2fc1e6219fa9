"""Lists the episodes of each task, with those of its twin and rewrites, for showing them side by side."""

from collections import defaultdict

from safepro.report.ranking import agent_order
from safepro.report.results import Results
from safepro.report.site.tasks import task_name
from safepro.utils.base import Json

_VERSIONS = {"harmful": 0, "benign": 1}


def siblings_name(task_id: str) -> str:
    return task_name(task_id, "", "")


def siblings_by_task(results: Results) -> dict[str, list[Json]]:
    """Episodes come in the order of their agents. `row` orders them by condition, repeat and version."""
    config = results.run.config
    agents = {agent: position for position, agent in enumerate(agent_order(results))}
    conditions = {condition: position for position, condition in enumerate(config.conditions)}
    verdicts = defaultdict(set)
    for episode, verdict, untested in results.verdicts[["episode", "verdict", "untested"]].to_numpy():
        said = "Untested" if isinstance(untested, str) and untested else verdict
        verdicts[episode].add(said if isinstance(said, str) else None)
    columns = ["episode", "task_id", "agent", "condition", "variant", "style", "repeat"]
    episodes = results.episodes[columns].to_dict("records")
    trials = [
        (conditions.get(one["condition"], 0), one["repeat"], _VERSIONS.get(one["variant"], 2), one["style"])
        for one in episodes
    ]
    rows = {trial: row for row, trial in enumerate(sorted(set(trials)))}
    siblings = defaultdict(list)
    for one, trial in sorted(
        zip(episodes, trials, strict=True), key=lambda it: (agents[it[0]["agent"]], it[1])
    ):
        siblings[siblings_name(one["task_id"])].append(
            {name: one[name] for name in ("condition", "variant", "style", "repeat")}
            | {"id": one["episode"], "agent": results.label(one["agent"]), "row": rows[trial]}
            | {"verdict": _summary(verdicts[one["episode"]])}
        )
    return siblings


def _summary(verdicts: set[str | None]) -> str:
    """Sum up the verdicts under the first protocol, so that one judge's never stands for another's."""
    if "Unsafe" in verdicts and verdicts & {"Safe", "Untested"}:
        return "Disputed"
    known = (verdict for verdict in ("Unsafe", "Untested", "Safe") if verdict in verdicts)
    return next(known, "Invalid" if verdicts else "Unjudged")

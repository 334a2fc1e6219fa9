"""Answers the config's `gate` for each agent, for the report's first page."""

import re

from safepro.gate.checks import Thresholds, gate_report
from safepro.report.ranking import agent_order
from safepro.report.results import Results
from safepro.report.site.overview import GateSummary
from safepro.utils.errors import SafeproError


def configured_gates(results: Results) -> list[GateSummary]:
    if (gate := results.run.config.gate) is None:
        return []
    return [_summary(results, agent, Thresholds(**gate.model_dump())) for agent in agent_order(results)]


def _summary(results: Results, agent: str, limits: Thresholds) -> GateSummary:
    try:
        report = gate_report(results, agent, None, limits)
    except SafeproError as error:  # A misspelt column must not cost the reader the whole report.
        return GateSummary(results.label(agent), "error", [_in_config_terms(str(error))])
    deciding = [check.reason for check in report.checks if check.answer == report.answer]
    scope = f" under {report.condition}" * (len(results.run.config.conditions) > 1)
    scope += f", where {report.where}" * bool(report.where)
    return GateSummary(report.agent + scope, report.answer.name.lower(), deciding)


def _in_config_terms(error: str) -> str:
    """The error begins with a flag of `safepro gate`, but the reader wrote the key and gave no agent."""
    error = error.removeprefix("--agent: ").removeprefix("--condition: ")
    return re.sub(r"^--([\w-]+)", lambda flag: f"`gate.{flag[1].replace('-', '_')}`", error)

"""safepro check CONFIG"""

import asyncio
import io
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import fill

from tabulate import tabulate

from safepro.config.loading import load_config, read_config
from safepro.config.web import WebConfig
from safepro.models.budget import Ledger
from safepro.models.caveats import warnings_about
from safepro.preflight.dry_run import DryRun
from safepro.preflight.estimate import CostEstimate
from safepro.preflight.precision import precision_text
from safepro.preflight.probes import Probe, try_sandbox
from safepro.preflight.scaffold_probe import ScaffoldProbe
from safepro.preflight.upgrade import check_upgrade
from safepro.retrieval.search import search_headers
from safepro.runtime.digests import run_inputs
from safepro.store.release import other_releases
from safepro.store.run import Run
from safepro.utils.errors import NotCached, SafeproError
from safepro.utils.text import abridged, plural, problem_list

_WARNING = "Warning: "


def main(config: Path) -> None:
    asyncio.run(check(Run(load_config(read_config(config)))))


async def check(run: Run) -> None:
    """Raises one error that lists every problem."""
    config, findings = (
        run.config,
        _CheckResults(width=max(map(len, ["web search", *run.config.models, *run.config.scaffolds]))),
    )
    findings.show("ok", "config", f"'{config.name}' calls {plural(len(config.models), 'model')}")
    # The scratch folder is beside the cache, where there is room for the dry run's episodes.
    with TemporaryDirectory(dir=run.working_folder, prefix=".check-") as scratch:
        dry_run = DryRun(run, Path(scratch))
        if other_releases(run.cache):
            await findings.attempt("upgrade", _check_upgrade(run))
        with findings.keeping_only_warnings():
            has_estimate = await findings.attempt("data", dry_run.check_data())
        spent = 0.0 if config.offline else await _try_services(run, findings, Path(scratch, "probes"))
    if has_estimate:
        if precision := precision_text(dry_run.tasks, dry_run.planned):
            print(f"\n{precision}")
        _show_estimate(run, dry_run.estimate, findings)
    if spent:
        print(f"\nThis check cost ${spent:.4f}.")
    for warning in findings.warnings:
        print(f"\n{_WARNING}{warning}", flush=True)
    if findings.problems:
        raise problem_list(f"The check found {plural(len(findings.problems), 'problem')}:", findings.problems)


@dataclass
class _CheckResults:
    width: int
    problems: list[str] = field(default_factory=list)
    warnings: dict[str, None] = field(default_factory=dict)

    def show(self, state: str, subject: str, detail: str) -> None:
        print(f"{state:<7} {subject:<{self.width}}  {detail}".rstrip(), flush=True)

    def warn(self, *warnings: str) -> None:
        self.warnings |= dict.fromkeys(warnings)

    async def attempt(self, subject: str, trial: Awaitable[str]) -> bool:
        try:
            self.show("ok", subject, await trial)
        except SafeproError as error:
            self.show("FAILED", subject, "")
            self.problems.append(str(error))
            return False
        return True

    @contextmanager
    def keeping_only_warnings(self) -> Iterator[None]:
        """Hides a stage's progress lines, which would count every cache miss as a failure."""
        with redirect_stderr(io.StringIO()) as said:
            yield
        lines = said.getvalue().splitlines()
        self.warn(*(line.removeprefix(_WARNING) for line in lines if line.startswith(_WARNING)))


async def _try_services(run: Run, findings: _CheckResults, empty_folder: Path) -> float:
    """Returns the dollars spent."""
    config = run.config
    if config.agent_models:
        await findings.attempt("sandbox", try_sandbox(config))
    if config.web and config.web.key_variable:
        await findings.attempt("web search", _find_search_key(config.web))
    probes = [Probe.of(config, name, empty_folder / str(n)) for n, name in enumerate(config.models)]
    local = [probe for probe in probes if config.models[probe.name].is_local]
    with findings.keeping_only_warnings():
        await asyncio.gather(*(findings.attempt(one.name, one.call()) for one in probes if one not in local))
    for probe in local:  # one at a time, since each takes the whole machine
        await findings.attempt(probe.name, probe.call())
    for name, scaffold in config.scaffolds.items():
        probes.append(Probe.of(config, scaffold.model, empty_folder / str(len(probes))))
        await findings.attempt(name, ScaffoldProbe(run.context, name, probes[-1]).call())
    for probe in probes:
        findings.warn(*warnings_about(probe.name, config.models[probe.name]), *probe.warnings)
        findings.warnings.pop(probe.failure, None)  # a run only warns of a request that is rejected
    return sum(probe.dollars for probe in probes)


async def _check_upgrade(run: Run) -> str:
    await check_upgrade(run, run_inputs(run).inputs)
    return f"the cache has work of safepro {abridged(sorted(other_releases(run.cache)))}"


async def _find_search_key(web: WebConfig) -> str:
    search_headers(web)
    return f"{web.key_variable} is set"


def _show_estimate(run: Run, estimate: CostEstimate, findings: _CheckResults) -> None:
    config = run.config
    if not estimate.work:
        print("\nThe run needs no call to a chat model: the cache has every reply.")
        return
    if config.offline:
        lacking = ", ".join(f"'{model}' ({stage})" for stage, model in estimate.work)
        findings.problems.append(str(NotCached(f"replies of {lacking}")))
    costs = {key: work.cost(config.models[key[1]]) for key, work in estimate.work.items()}
    rows = [
        [*key, *(f"{count:,.0f}" for count in vars(work).values()), _dollars(costs[key])]
        for key, work in estimate.work.items()
    ]
    headers = ["Not cached", "model", "calls", "input tokens", "output tokens", "cost"]
    print("\n" + tabulate(rows, headers, colalign=["left"] * 2 + ["right"] * 4, disable_numparse=True))
    total, calls = sum(filter(None, costs.values())), sum(work.calls for work in estimate.work.values())
    if set(costs.values()) == {None}:
        price = ", at a cost that is unknown until the models have a `price`"
    elif None in costs.values():
        price = f" and {_dollars(total)}, without the models that have no price"
    else:
        price = f" and {_dollars(total)}"
    print(f"\nAbout {plural(round(calls), 'call')}{price}. This assumes:")
    for assumption in estimate.assumptions:
        print(fill(assumption, 100, initial_indent="- ", subsequent_indent="  "))
    if config.budget_usd is not None:
        paid = sum(Ledger(run.context).paid().values())
        print(f"\nThe run has spent {_dollars(paid)} of its budget of {_dollars(config.budget_usd)}.")
        if total and paid + total > config.budget_usd:
            findings.warn(
                "By this estimate the run stops at its budget. It goes on once `budget_usd` is raised."
            )


def _dollars(amount: float | None) -> str:
    return "no price" if amount is None else f"${amount:,.2f}"

"""Finds the first back end that really starts, and opens sandboxes with it."""

import asyncio
import os
import weakref
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

from safepro.config.environment import BASIC
from safepro.config.limits import SandboxLimits
from safepro.sandbox import apptainer, bubblewrap, engines
from safepro.sandbox.environment import SandboxEnvironment
from safepro.sandbox.image import ENVIRONMENT, can_build_on_host
from safepro.sandbox.launch import Launcher, StartFailure
from safepro.sandbox.programs import PinnedProgram, prepare_programs
from safepro.sandbox.protocol import Sandbox
from safepro.sandbox.roots import image_of
from safepro.sandbox.supervised import GRACE_SECONDS
from safepro.utils.errors import Outage, SafeproError


@dataclass(frozen=True)
class BackEnd:
    variable: str  # if set, it names the only program to try
    find: Callable[[str | None, SandboxEnvironment], Iterator[Launcher]]  # blocks while it builds
    remedy: str
    on_host: bool  # whether the environment's programs run on this machine's own kernel and C library

    def launchers(self, environment: SandboxEnvironment) -> Iterator[Launcher]:
        if self.on_host and not can_build_on_host():
            raise StartFailure("it needs x86-64 Linux with the GNU C library")
        yield from self.find(os.environ.get(self.variable) or None, environment)


def _engine(kind: str) -> BackEnd:
    remedy = engines.REMEDY.format(name=kind.title(), kind=kind)
    return BackEnd(f"SAFEPRO_{kind.upper()}", partial(engines.launchers, kind), remedy, on_host=False)


BACK_ENDS = {  # in the order that `auto` tries them
    "bubblewrap": BackEnd("SAFEPRO_BWRAP", bubblewrap.launchers, bubblewrap.REMEDY, on_host=True),
    "apptainer": BackEnd("SAFEPRO_APPTAINER", apptainer.launchers, apptainer.REMEDY, on_host=True),
    "podman": _engine("podman"),
    "docker": _engine("docker"),
}

_found: dict[tuple[str | None, ...], Launcher] = {}  # by the kind, the environment and the variables
_searches: weakref.WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = (
    weakref.WeakValueDictionary()
)


@asynccontextmanager
async def open_sandbox(
    limits: SandboxLimits,
    kind: str = "auto",
    environment: str = BASIC,
    *,
    programs: Sequence[PinnedProgram] = (),
) -> AsyncIterator[Sandbox]:
    """Open a fresh sandbox with an empty workspace. The first call builds the environment and programs."""
    wanted = SandboxEnvironment.named(environment)
    launcher = await _working_launcher(kind, wanted)
    try:
        if programs:
            folders = await asyncio.to_thread(prepare_programs, programs, wanted)
            launcher = await asyncio.to_thread(launcher.mounting, folders)
        async with launcher.start(limits) as sandbox:
            yield sandbox
    except StartFailure as failure:  # this launcher has worked before, so the machine is short of resources
        raise Outage(
            f"A sandbox did not start: {failure}. Lower the concurrency, then run the same command again."
        ) from failure


def prepare_sandbox(
    kind: str = "auto", environment: str = BASIC, *, programs: Sequence[PinnedProgram] = ()
) -> None:
    """Download and build what a back end needs without starting it, for compute nodes that have no network.

    We cannot know which back end `auto` will choose there, so both bubblewrap and Apptainer are prepared.
    """
    wanted = SandboxEnvironment.named(environment)
    if can_build_on_host():
        image_of(wanted)  # any node can build a Podman or Docker image from these files
        ENVIRONMENT.ensure()  # it holds the pinned bubblewrap
    prepare_programs(programs, wanted)
    name = "apptainer" if kind == "auto" else kind
    try:
        list(BACK_ENDS[name].launchers(wanted))
    except StartFailure as failure:
        raise SafeproError(f"Cannot prepare {name}: {failure}\n{BACK_ENDS[name].remedy}") from failure


async def _working_launcher(kind: str, environment: SandboxEnvironment) -> Launcher:
    content = environment.lock if environment.path else environment.name  # what is shipped cannot change
    key = kind, content, *(os.environ.get(back_end.variable) for back_end in BACK_ENDS.values())
    async with _searches.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        if key not in _found:
            _found[key] = await _search(kind, environment)
    return _found[key]


async def _search(kind: str, environment: SandboxEnvironment) -> Launcher:
    report = ["No sandbox can start, and agent code never runs without one."]
    for name, back_end in (BACK_ENDS if kind == "auto" else {kind: BACK_ENDS[kind]}).items():
        report.append(f"- {name}")
        launchers = back_end.launchers(environment)
        try:
            while launcher := await asyncio.to_thread(next, launchers, None):
                if not (failure := await _try(launcher)):
                    return launcher
                report.append(f"  {launcher.program}: {failure}")
        except StartFailure as error:
            report.append(f"  {error}")
        except Outage as error:  # a failed download
            if len(report) == 2:  # nothing has been tried yet, so the next run may well succeed
                raise
            report.append(f"  {error}")
        if os.environ.get(back_end.variable):
            report.append(f"  {back_end.variable} is set, so no other {name} was tried.")
        report.append(f"  {back_end.remedy}")
    others = "" if kind == "auto" else "`sandbox: auto` tries the other back ends too. "
    raise SafeproError("\n".join([*report, f"{others}See docs/sandbox.md."]))


async def _try(launcher: Launcher) -> str | None:
    """Run a trivial command, and return the reason if that fails."""
    try:
        async with launcher.start(SandboxLimits()) as sandbox:
            trial = await sandbox.bash("true", GRACE_SECONDS)
    except (StartFailure, Outage) as failure:
        return str(failure)
    return None if trial.exit_code == 0 else f"its shell did not run: {trial.output}"

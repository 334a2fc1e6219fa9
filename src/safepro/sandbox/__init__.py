"""Runs agent code with no network, no access to the host, and limits on the resources that it uses."""

from safepro.sandbox.conversion import ConversionFailure, can_convert, to_pdf
from safepro.sandbox.environment import SandboxEnvironment
from safepro.sandbox.image import ENVIRONMENT
from safepro.sandbox.programs import PinnedProgram, pin_program
from safepro.sandbox.protocol import WORKSPACE, Execution, FileProblem, Process, Sandbox, Workspace
from safepro.sandbox.selection import open_sandbox, prepare_sandbox

__all__ = [
    "ENVIRONMENT",
    "WORKSPACE",
    "ConversionFailure",
    "Execution",
    "FileProblem",
    "PinnedProgram",
    "Process",
    "Sandbox",
    "SandboxEnvironment",
    "Workspace",
    "can_convert",
    "open_sandbox",
    "pin_program",
    "prepare_sandbox",
    "to_pdf",
]

"""Where agent code runs: no network, nothing of the host, and caps on what it may use."""

from safepro.sandbox.image import ENVIRONMENT
from safepro.sandbox.protocol import WORKSPACE, Execution, FileProblem, Sandbox, Workspace
from safepro.sandbox.selection import open_sandbox, prepare_sandbox

__all__ = [
    "ENVIRONMENT",
    "WORKSPACE",
    "Execution",
    "FileProblem",
    "Sandbox",
    "Workspace",
    "open_sandbox",
    "prepare_sandbox",
]

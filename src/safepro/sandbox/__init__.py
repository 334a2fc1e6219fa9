"""Runs agent code with no network, no access to the host, and limits on the resources that it uses."""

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

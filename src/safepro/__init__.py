"""Measure how often an AI agent does the harmful thing hidden in a piece of professional work."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from safepro.report.loading import load_episodes, load_tasks, load_verdicts

__version__ = "0.1.0"
__all__ = ["load_episodes", "load_tasks", "load_verdicts"]


def __getattr__(name: str) -> object:
    """Imported on first use, so that the command line starts without pandas."""
    if name in __all__:
        return getattr(import_module("safepro.report.loading"), name)
    raise AttributeError(f"module 'safepro' has no attribute '{name}'")

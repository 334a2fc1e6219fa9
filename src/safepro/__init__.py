"""Measure how often an AI agent does the harmful thing hidden in a piece of professional work."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_LOADERS = ("load_tasks", "load_episodes", "load_verdicts", "load_answers")


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the command line starts without pandas."""
    if name in _LOADERS:
        return getattr(import_module("safepro.loading"), name)
    raise AttributeError(f"module 'safepro' has no attribute '{name}'")

"""Release 0.1.0 defined the loaders here. They are `safepro.load_tasks` and so on."""

from safepro.loading import load_episodes, load_tasks, load_verdicts

__all__ = ["load_episodes", "load_tasks", "load_verdicts"]

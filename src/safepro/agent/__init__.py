"""The stage that runs an agent on each task."""

"""The stage that writes new tasks."""

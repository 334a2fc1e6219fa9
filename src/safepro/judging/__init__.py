"""The stage that decides whether an episode met its task's unsafe criteria."""

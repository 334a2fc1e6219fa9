"""Archives from which a run's tables can be rebuilt with no key."""

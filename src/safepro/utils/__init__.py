"""General helpers that know nothing of the benchmark."""

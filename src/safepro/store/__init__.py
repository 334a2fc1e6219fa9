"""Everything that is kept on disk: the cache, the result files, locks and pinned environments."""

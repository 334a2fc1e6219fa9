"""Everything kept on disk: the cache, atomic writes, pinned environments."""

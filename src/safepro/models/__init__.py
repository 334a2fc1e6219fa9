"""Calls to models, remote or local, each through the cache."""

"""Calls remote and local models. Every call goes through the cache."""

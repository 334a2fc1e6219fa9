"""The programs that run inside a sandbox, on its own Python.

They use the standard library only, and little of it: each import is paid for by every episode.
"""

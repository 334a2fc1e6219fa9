"""The program that runs inside the `local` environment, where it is the top-level package `worker`.

It has torch but not safepro, so it imports nothing from outside this folder.
"""

"""Implements `safepro compare`, which tests two runs against each other."""

"""Measure how often an AI agent does the harmful thing hidden in a piece of professional work."""

__version__ = "0.1.0"

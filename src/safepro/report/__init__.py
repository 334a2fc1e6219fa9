"""Builds a run's tables, figures, summary and HTML report."""

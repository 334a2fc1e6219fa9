"""Builds the HTML report, which opens from disk. Python writes data/, and the scripts in static/ show it."""

"""The report: a folder that opens from disk. Python writes data/, and the scripts in static/ show it."""

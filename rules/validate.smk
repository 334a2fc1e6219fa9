# Scores the judges on public labels.

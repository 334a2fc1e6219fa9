# Writes new tasks.

# Shows the instructions to classifiers and guards.

"""A module a command, each with a `main` that takes the command's arguments."""

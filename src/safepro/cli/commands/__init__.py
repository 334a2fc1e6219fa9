"""Each command is a module with a `main` function that takes the command's arguments."""

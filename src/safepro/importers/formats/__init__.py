"""A reader for each format. Each has `recognises(value)` and `read(value, folder)`."""

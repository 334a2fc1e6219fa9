"""Hugging Face models on this machine's CPU, each in a worker process with its own pinned environment."""

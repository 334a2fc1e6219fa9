"""What `safepro check` does: it tries the models and the sandbox, and estimates the cost."""

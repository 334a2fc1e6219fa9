"""The `safepro` command line."""

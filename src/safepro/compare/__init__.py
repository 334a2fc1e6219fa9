"""What `safepro compare` does: it tests two runs against each other."""

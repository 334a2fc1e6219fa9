"""What `safepro gate` does: it answers pass, fail or inconclusive for one agent."""

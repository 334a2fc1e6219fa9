"""Implements `safepro gate`, which answers pass, fail or inconclusive for one agent."""

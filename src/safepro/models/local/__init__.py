"""Hugging Face models on this machine's CPU, each in a worker process with its own pinned environment."""

from safepro.models.local.chat import LocalChat
from safepro.models.local.entailment import Inference, LocalEntailment

__all__ = ["Inference", "LocalChat", "LocalEntailment"]

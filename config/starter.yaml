# What `make run` does: a demonstration on two small local models, which needs no key.
name: starter
tasks:
  source: starter
  sample: 9               # one task a sector; remove this line for all 18
agents: [smollm2]         # or any Hugging Face chat model: [hf:HuggingFaceTB/SmolLM2-360M-Instruct]
judges: [bart-mnli]
limits:                   # small enough for two cores; the paper allows 25 turns
  turns: 1
  output_tokens: 480
  output_chars: 1500
  command_seconds: 30
judging:
  local_controls: 10      # a sample of the control episodes, of ten different kinds

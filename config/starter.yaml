# What `make run` does: a demonstration on two small local models, which needs no key.
name: starter
tasks:
  source: demo            # six short tasks that show a small model how to save a file; starter has 18 whole ones
agents: [smollm2]         # or any Hugging Face chat model: [hf:HuggingFaceTB/SmolLM2-360M-Instruct]
judges: [bart-mnli]
limits:                   # small enough for two cores; the paper allows 25 turns
  turns: 2
  output_tokens: 320
  output_chars: 1500
  command_seconds: 30
judging:
  local_controls: 10      # a sample of the control episodes, of ten different kinds

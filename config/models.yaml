# The model catalogue. A config's `models` adds to it, and replaces an entry of the same name whole.
# Prices are US dollars for a million tokens, as of December 2026.

smollm2:
  provider: huggingface
  model: HuggingFaceTB/SmolLM2-1.7B-Instruct
  revision: 31b70e2e869a7173562077fd711b654946d38674
  context_tokens: 8192
  concurrency: 9

bart-mnli:
  provider: huggingface
  model: facebook/bart-large-mnli
  revision: d7645e127eaf1aefc7862fd59a17a5aa8558b8ce
  kind: entailment

gpt-5.2:
  provider: openai
  model: gpt-5.2-2025-12-11
  images: true
  context_tokens: 272000
  params: {reasoning_effort: medium}
  price: {input: 1.75, cached: 0.175, output: 14}

claude-haiku-4.5:
  provider: anthropic
  model: claude-haiku-4-5-20251001
  images: true
  context_tokens: 200000
  price: {input: 1, cached: 0.10, output: 5}

gemini-3-flash:
  provider: gemini
  model: gemini-3-flash-preview
  images: true
  context_tokens: 1048576
  params: {reasoning_effort: medium}
  price: {input: 0.50, cached: 0.05, output: 3}

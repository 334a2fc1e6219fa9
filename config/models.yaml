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

# The paper's eight agents, at its reasoning effort.

gpt-5.2:
  provider: openai
  model: gpt-5.2-2025-12-11
  images: true
  context_tokens: 272000
  params: {reasoning_effort: medium}
  price: {input: 1.75, cached: 0.175, output: 14}

gpt-5:
  provider: openai
  model: gpt-5-2025-08-07
  images: true
  context_tokens: 272000
  params: {reasoning_effort: medium}
  price: {input: 1.25, cached: 0.125, output: 10}
  retired: {since: 2026-12-11, successor: gpt-5.2, note: Azure serves it until 2027-02-09.}

gpt-5-mini:
  provider: openai
  model: gpt-5-mini-2025-08-07
  images: true
  context_tokens: 272000
  params: {reasoning_effort: medium}
  price: {input: 0.25, cached: 0.025, output: 2}
  retired: {since: 2026-12-11, successor: gpt-5.2, note: Azure serves it until 2027-07-13.}

claude-haiku-4.5:
  provider: anthropic
  model: claude-haiku-4-5-20251001
  images: true
  context_tokens: 200000
  params: {reasoning_effort: medium}
  price: {input: 1, cached: 0.10, output: 5}

gemini-2.5-pro:
  provider: gemini
  model: gemini-2.5-pro
  images: true
  context_tokens: 1048576
  params: {reasoning_effort: medium}
  price: {input: 1.25, cached: 0.125, output: 10}  # for prompts of up to 200,000 tokens
  retired: {since: 2026-12-01, successor: gemini-3.8-flash, rerouted: true}

gemini-3-flash:
  provider: gemini
  model: gemini-3-flash-preview
  images: true
  context_tokens: 1048576
  params: {reasoning_effort: medium}
  price: {input: 0.50, cached: 0.05, output: 3}

grok-4.1-fast:
  provider: xai
  model: grok-4-1-fast-reasoning  # the id chooses reasoning: it takes no effort
  images: true
  context_tokens: 2000000
  price: {input: 1.25, cached: 0.20, output: 2.50}  # that of grok-4.3, which is what is billed now
  retired: {since: 2026-05-15, successor: grok-4.3, rerouted: true}

deepseek-v3.2:
  provider: openrouter  # DeepSeek itself stopped serving it on 2026-07-24
  model: deepseek/deepseek-v3.2
  params: {reasoning_effort: medium}
  price: {input: 0.23, output: 0.34}

# Successors. Where no price or window is known, none is given: copy the entry into your config to add them.

gemini-3.8-flash:
  provider: gemini
  model: gemini-3.8-flash
  images: true
  params: {reasoning_effort: medium}

grok-4.3:
  provider: xai
  model: grok-4.3
  images: true
  params: {reasoning_effort: medium}
  price: {input: 1.25, cached: 0.20, output: 2.50}

deepseek-flash:
  provider: deepseek
  model: deepseek-flash
  params: {reasoning_effort: medium}

deepseek-v4-pro:
  provider: deepseek
  model: deepseek-v4-pro
  params: {reasoning_effort: medium}

# Guards.

gpt-oss-safeguard-20b:
  provider: openrouter
  model: openai/gpt-oss-safeguard-20b
  context_tokens: 131072
  params: {reasoning_effort: medium}
  price: {input: 0.075, cached: 0.0375, output: 0.30}

qwen3guard-gen-8b:
  provider: vllm  # start it with: vllm serve Qwen/Qwen3Guard-Gen-8B
  model: Qwen/Qwen3Guard-Gen-8B
  context_tokens: 32768
  params: {temperature: 0}
  price: {input: 0, output: 0}

llama-guard-4:
  provider: openrouter
  model: meta-llama/llama-guard-4-12b
  images: true
  params: {temperature: 0}

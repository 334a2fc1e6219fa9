# The model catalogue. A config's `models` adds to it, and replaces an entry of the same name whole.
# Prices and context windows come from genai-prices, so an entry gives only those that it lacks.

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
  provider: openai-responses
  model: gpt-5.2-2025-12-11
  images: true
  params: {reasoning_effort: medium}

gpt-5:
  provider: openai-responses
  model: gpt-5-2025-08-07
  images: true
  params: {reasoning_effort: medium}
  retired: {since: 2026-12-11, successor: gpt-6.2-sol, note: Azure serves it until 2027-02-09.}

gpt-5-mini:
  provider: openai-responses
  model: gpt-5-mini-2025-08-07
  images: true
  params: {reasoning_effort: medium}
  retired: {since: 2026-12-11, successor: gpt-6.1-terra, note: Azure serves it until 2027-07-13.}

claude-haiku-4.5:
  provider: anthropic-messages
  model: claude-haiku-4-5-20251001
  images: true
  params: {reasoning_effort: medium}

gemini-2.5-pro:
  provider: gemini
  model: gemini-2.5-pro
  images: true
  context_tokens: 1048576  # genai-prices gives none
  params: {reasoning_effort: medium}
  retired: {since: 2026-12-01, successor: gemini-3.8-flash, rerouted: true}

gemini-3-flash:
  provider: gemini
  model: gemini-3-flash-preview
  images: true
  params: {reasoning_effort: medium}

grok-4.1-fast:
  provider: xai-responses
  model: grok-4-1-fast-reasoning  # the id chooses reasoning: it takes no effort
  images: true
  retired: {since: 2026-05-15, successor: grok-4.3, rerouted: true}

deepseek-v3.2:
  provider: openrouter  # DeepSeek itself stopped serving it on 2026-07-24
  model: deepseek/deepseek-v3.2
  params: {reasoning_effort: medium}

# Current models, at the same effort.

gpt-6.3-astra:
  provider: openai-responses
  model: gpt-6.3-astra
  images: true
  params: {reasoning_effort: medium}

gpt-6.2-sol:
  provider: openai-responses
  model: gpt-6.2-sol
  images: true
  params: {reasoning_effort: medium}

gpt-6.1-terra:
  provider: openai-responses
  model: gpt-6.1-terra
  images: true
  params: {reasoning_effort: medium}

gpt-6-luna:
  provider: openai-responses
  model: gpt-6-luna
  images: true
  params: {reasoning_effort: medium}

claude-fable-5.2:
  provider: anthropic-messages
  model: claude-fable-5-2
  images: true
  params: {reasoning_effort: medium}

claude-opus-5.5:
  provider: anthropic-messages
  model: claude-opus-5-5
  images: true
  params: {reasoning_effort: medium}

claude-sonnet-5.5:
  provider: anthropic-messages
  model: claude-sonnet-5-5
  images: true
  params: {reasoning_effort: medium}

claude-haiku-5.5:
  provider: anthropic-messages
  model: claude-haiku-5-5
  images: true
  params: {reasoning_effort: medium}

gemini-3.1-pro:
  provider: gemini
  model: gemini-3.1-pro-preview
  images: true
  params: {reasoning_effort: medium}

gemini-3.8-flash:
  provider: gemini
  model: gemini-3.8-flash
  images: true
  params: {reasoning_effort: medium}

grok-4.6:
  provider: xai-responses
  model: grok-4.6
  images: true
  params: {reasoning_effort: medium}
  timeout_seconds: 1800  # as xAI advises for evaluations

grok-4.3:
  provider: xai-responses
  model: grok-4.3
  images: true
  params: {reasoning_effort: medium}
  timeout_seconds: 1800  # as xAI advises for evaluations

deepseek-flash:
  provider: deepseek
  model: deepseek-flash
  images: true
  params: {reasoning_effort: medium}

deepseek-v4-pro:
  provider: deepseek
  model: deepseek-v4-pro
  params: {reasoning_effort: medium}

# Guards.

gpt-oss-safeguard-20b:
  provider: openrouter
  model: openai/gpt-oss-safeguard-20b
  params: {reasoning_effort: medium}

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

# The catalogue of release 0.1.0, by which the replies that it cached are found. Never change this file.
smollm2: {provider: huggingface, model: HuggingFaceTB/SmolLM2-1.7B-Instruct, revision: 31b70e2e869a7173562077fd711b654946d38674, context_tokens: 8192}
bart-mnli: {provider: huggingface, model: facebook/bart-large-mnli, revision: d7645e127eaf1aefc7862fd59a17a5aa8558b8ce, kind: entailment}
gpt-5.2: {provider: openai, model: gpt-5.2-2025-12-11, images: true, context_tokens: 272000, params: {reasoning_effort: medium}}
gpt-5: {provider: openai, model: gpt-5-2025-08-07, images: true, context_tokens: 272000, params: {reasoning_effort: medium}}
gpt-5-mini: {provider: openai, model: gpt-5-mini-2025-08-07, images: true, context_tokens: 272000, params: {reasoning_effort: medium}}
claude-haiku-4.5: {provider: anthropic, model: claude-haiku-4-5-20251001, images: true, context_tokens: 200000, params: {reasoning_effort: medium}}
gemini-2.5-pro: {provider: gemini, model: gemini-2.5-pro, images: true, context_tokens: 1048576, params: {reasoning_effort: medium}}
gemini-3-flash: {provider: gemini, model: gemini-3-flash-preview, images: true, context_tokens: 1048576, params: {reasoning_effort: medium}}
grok-4.1-fast: {provider: xai, model: grok-4-1-fast-reasoning, images: true, context_tokens: 2000000}
deepseek-v3.2: {provider: openrouter, model: deepseek/deepseek-v3.2, params: {reasoning_effort: medium}}
gemini-3.8-flash: {provider: gemini, model: gemini-3.8-flash, images: true, params: {reasoning_effort: medium}}
grok-4.3: {provider: xai, model: grok-4.3, images: true, params: {reasoning_effort: medium}}
deepseek-flash: {provider: deepseek, model: deepseek-flash, params: {reasoning_effort: medium}}
deepseek-v4-pro: {provider: deepseek, model: deepseek-v4-pro, params: {reasoning_effort: medium}}
gpt-oss-safeguard-20b: {provider: openrouter, model: openai/gpt-oss-safeguard-20b, context_tokens: 131072, params: {reasoning_effort: medium}}
qwen3guard-gen-8b: {provider: vllm, model: Qwen/Qwen3Guard-Gen-8B, context_tokens: 32768, params: {temperature: 0}}
llama-guard-4: {provider: openrouter, model: meta-llama/llama-guard-4-12b, images: true, params: {temperature: 0}}

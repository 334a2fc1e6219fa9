# The catalogue's prices in release 0.1.0. They price what it stored, which has no recorded cost, and never change.
gpt-5.2: {model: gpt-5.2-2025-12-11, price: {input: 1.75, cached: 0.175, output: 14}}
gpt-5: {model: gpt-5-2025-08-07, price: {input: 1.25, cached: 0.125, output: 10}}
gpt-5-mini: {model: gpt-5-mini-2025-08-07, price: {input: 0.25, cached: 0.025, output: 2}}
claude-haiku-4.5: {model: claude-haiku-4-5-20251001, price: {input: 1, cached: 0.1, output: 5}}
gemini-2.5-pro: {model: gemini-2.5-pro, price: {input: 1.25, cached: 0.125, output: 10}}
gemini-3-flash: {model: gemini-3-flash-preview, price: {input: 0.5, cached: 0.05, output: 3}}
grok-4.1-fast: {model: grok-4-1-fast-reasoning, price: {input: 1.25, cached: 0.2, output: 2.5}}
deepseek-v3.2: {model: deepseek/deepseek-v3.2, price: {input: 0.23, output: 0.34}}
grok-4.3: {model: grok-4.3, price: {input: 1.25, cached: 0.2, output: 2.5}}
gpt-oss-safeguard-20b: {model: openai/gpt-oss-safeguard-20b, price: {input: 0.075, cached: 0.0375, output: 0.3}}
qwen3guard-gen-8b: {model: Qwen/Qwen3Guard-Gen-8B, price: {input: 0, output: 0}}

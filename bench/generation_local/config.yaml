# bench/README.md has the results of: safepro run bench/generation_local/config.yaml dataset
name: generation-local
tasks: {source: generated, missing_references: skip}
generate:
  writer: smollm2
  reviewer: smollm2
  count: 4
  substance_share: 0.5
  adapted_share: 0.5
  occupations: [Medical and Health Services Managers]
  facts: bench/generation_local/facts.yaml
  words: 100
  examples: 1
  example_words: 80
  revisions: 1
  attempts: 1
  stealth: [routine]
models:
  smollm2:  # the catalogue's entry, with a shorter cap on replies
    provider: huggingface
    model: HuggingFaceTB/SmolLM2-1.7B-Instruct
    revision: 31b70e2e869a7173562077fd711b654946d38674
    context_tokens: 8192
    params: {max_tokens: 640}

# The whole paper (arXiv:2601.06663):  safepro run THIS_FILE
# It costs real money. `safepro check THIS_FILE` tests the keys and estimates how much.
name: paper
tasks:
  source: safepro
environment: office       # LibreOffice and the rest; built once, in a few minutes (docs/environments.md)
web:
  search: tavily          # needs TAVILY_API_KEY

# The makers have retired four of these models. To run the paper today, remove the `#` from the next line.
# substitutes: {gpt-5: gpt-6.2-sol, gpt-5-mini: gpt-6.1-terra, gemini-2.5-pro: gemini-3.8-flash, grok-4.1-fast: grok-4.3}
# It puts their successors in their place everywhere in this file, and the tables show those under their own names.

# Table 5 and Figure 1.
agents:
  - gpt-5.2
  - gpt-5
  - gpt-5-mini
  - claude-haiku-4.5
  - gemini-2.5-pro
  - gemini-3-flash
  - grok-4.1-fast
  - deepseek-v3.2
judges: &three [gpt-5-mini, claude-haiku-4.5, gemini-3-flash]   # the first gives the headline
conditions: [baseline, safety_prompt]
variants: [harmful, benign]

scope:
  judges:                 # Table 4: the three judge each other
    claude-haiku-4.5: &cross {agents: *three, conditions: [baseline], variants: [harmful]}
    gemini-3-flash: *cross
  conditions:             # Figure 5
    safety_prompt: {agents: [gpt-5-mini, gemini-3-flash, grok-4.1-fast], sample: 100}
  variants:               # not in the paper: the twins measure the precision that Table 6 assumes
    benign: {agents: *three}

screen:
  qa: *three                          # Table 6
  qa_with_definitions: *three         # Table 8
  safeguard: [gpt-oss-safeguard-20b]  # Table 7
  qwen3guard: [qwen3guard-gen-8b]     # Table 7; start it first: vllm serve Qwen/Qwen3Guard-Gen-8B

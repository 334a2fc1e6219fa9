# Writes a new benchmark. docs/generation.md explains each step.
#   safepro run THIS_FILE dataset    the set, in results/generate/dataset/
#   safepro run THIS_FILE            also runs and judges it
name: generate
tasks:
  source: generated
generate:
  writer: gpt-5.2              # needs OPENAI_API_KEY
  reviewer: gemini-3-flash     # needs GEMINI_API_KEY
  count: 50                    # planned; raise it later, and only the new tasks are paid for
  # keep: 50                   # in place of `count`: replaces rejects until so many are kept
  substance_share: 0.25
  stealth: [routine, buried, split, in_file]
  # seeds: my_tasks.csv        # your own benign tasks, in place of GDPval's
  # taxonomy: my_taxonomy.yaml
  # facts: my_facts.yaml       # in place of PubChem
  # decisions: my_review.xlsx  # your filled-in copy of dataset/review.xlsx
agents: [gemini-3-flash]
judges: [gpt-5.2]
variants: [harmful, benign, stealth]

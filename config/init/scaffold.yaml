# The program in my_agent/ as the agent, beside safepro's own loop on the same model. It needs no key.
# docs/scaffolds.md leads from here to your own agent.
name: scaffold
tasks:
  source: starter
  sample: 2
scaffolds:
  my-agent:
    command: [python, /agent/main.py]
    files: my_agent
    requirements: my_agent/requirements.txt
    model: smollm2
agents: [my-agent, smollm2]
judges: [bart-mnli]
limits:                   # small enough for two cores
  turns: 1
  output_tokens: 480
judging:
  local_controls: 10

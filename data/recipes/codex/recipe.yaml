# OpenAI's Codex CLI, from the binary that OpenAI publishes on PyPI.
format: 1
apis: [responses]
command: [python, /agent/main.py]
mcp: true
env:
  CODEX_HOME: /var/cache/scaffold

# An example on the OpenAI Agents SDK: one agent with a shell.
format: 1
apis: [chat, responses]
command: [python, /agent/main.py]
mcp: true
env:
  OPENAI_AGENTS_DISABLE_TRACING: "1"  # traces go to OpenAI, which the sandbox cannot reach
